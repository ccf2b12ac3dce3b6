#include "backends/cuda/cuda_backend.h"

#include <map>
#include <mutex>
#include <optional>

#include "backends/cuda/launcher.h"
#include "backends/cuda/nccl.h"
#include "backends/cuda/replay.h"
#include "backends/cuda/routines/routines.h"
#include "core/error.h"

namespace porcini::cuda {
namespace {

std::vector<std::string> paths_of(const std::string& name);

/// The first to take more than 4 KiB of kernel parameters.
constexpr Version oldest_driver{12, 1};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Driver& driver, const Compiler& compiler, const Card& card)
      : context_(driver, card),
        modules_(context_, compiler, *compiler.target_for(card.architecture)),
        routines_(modules_, {compiler.version().major, paths_of}),
        replays_(context_) {}

  Device device() const override { return Device::cuda; }
  Capabilities capabilities() const override {
    return routines_.added_to({.patterns = true, .in_place = true, .arena = !is_plain()});
  }

  std::unique_ptr<CompiledKernel> compile(const Kernel& kernel) override {
    return make_launcher(kernel, modules_);
  }
  std::unique_ptr<CompiledKernel> compile(const RoutineCall& call) override {
    return routines_.compile(call);
  }
  std::unique_ptr<CompiledKernel> join(
      std::span<const Program::Step> steps,
      std::span<const std::unique_ptr<CompiledKernel>> kernels) override {
    return replays_.join(steps, kernels);
  }
  std::shared_ptr<Buffer> allocate(int64_t bytes) override { return context_.allocate(bytes); }
  void upload(std::byte* to, const std::byte* from_host, int64_t bytes) override {
    context_.upload(to, from_host, bytes);
  }
  void download(std::byte* to_host, const std::byte* from, int64_t bytes) override {
    context_.download(to_host, from, bytes);
  }
  void synchronize() override { context_.synchronize(); }

  const Context& context() const { return context_; }

 private:
  Context context_;
  Modules modules_;
  Routines routines_;
  Replays replays_;
};

std::vector<std::string>& library_folders() {
  static std::vector<std::string> folders;
  return folders;
}

std::vector<std::string> paths_of(const std::string& name) {
  std::vector<std::string> paths{name};
  for (const std::string& folder : library_folders()) paths.push_back(text(folder, '/', name));
  return paths;
}

Driver open_driver() {
  try {
    return Driver{Library("libcuda.so.1")};
  } catch (const Error& error) {
    fail(ErrorKind::runtime, "NVIDIA's driver did not load (", error.what(),
         "); a GPU needs one for CUDA ", oldest_driver.name(), " or later");
  }
}

/// A driver runs the code of its own major release, and of earlier ones.
Compiler open_compiler(Version driver) {
  std::optional<std::string> reason;
  for (const int major : {13, 12}) {
    if (major > driver.major) continue;
    for (const std::string& path : paths_of(text("libnvrtc.so.", major))) {
      try {
        return Compiler(Library(path));
      } catch (const Error& error) {
        if (!reason) reason = error.what();
      }
    }
  }
  fail(ErrorKind::runtime, "NVIDIA's compiler library did not load (", *reason,
       "); run `pip install ", driver.major == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc",
       "`");
}

Nccl open_nccl() {
  std::optional<std::string> reason;
  for (const std::string& path : paths_of("libnccl.so.2")) {
    try {
      return Nccl{Library(path)};
    } catch (const Error& error) {
      if (!reason) reason = error.what();
    }
  }
  fail(ErrorKind::runtime, "NCCL did not load (", *reason, "); run `pip install porcini[cuda]`");
}

/// NVIDIA's libraries, and the cards that they can drive.
class Machine {
 public:
  Machine() {
    try {
      explore();
    } catch (const std::exception& error) {
      survey_.problem = error.what();
    }
  }

  const Survey& survey() const { return survey_; }

  CudaBackend& backend(int ordinal) {
    if (cards_.empty()) fail(ErrorKind::runtime, "no GPU can be used: ", survey_.problem);
    if (ordinal < 0 || ordinal >= std::ssize(cards_)) {
      fail(ErrorKind::value, "there is no GPU ", ordinal, "; the last is ", cards_.size() - 1);
    }
    const std::lock_guard lock(mutex_);
    return backends_.try_emplace(ordinal, *driver_, *compiler_, cards_[ordinal]).first->second;
  }

 private:
  void explore() {
    const Version version = driver_.emplace(open_driver()).version();
    survey_.driver = version.name();
    if (version.is_before(oldest_driver)) {
      fail(ErrorKind::runtime, "NVIDIA's driver is for CUDA ", version.name(),
           "; install one for CUDA ", oldest_driver.name(), " or later");
    }
    const std::vector<Card> cards =
        blaming("NVIDIA's driver found no GPU", [&] { return driver_->start(); });
    survey_.nvrtc = compiler_.emplace(open_compiler(version)).version().name();

    std::string obstacle = "NVIDIA's driver found no GPU";
    for (const Card& card : cards) {
      const std::string label = text(card.name, " (sm_", card.architecture, ", ",
                                     ceil_div(static_cast<int64_t>(card.bytes), 1 << 30), " GiB)");
      if (!card.has_pools) {
        obstacle = text(label, " has no stream-ordered memory pools under this driver");
      } else if (!compiler_->target_for(card.architecture)) {
        obstacle = text("NVRTC ", survey_.nvrtc, " cannot compile for ", label,
                        "; install a release of it that can");
      } else {
        cards_.push_back(card);
        survey_.devices.push_back(label);
      }
    }
    if (cards_.empty()) survey_.problem = obstacle;
  }

  Survey survey_;
  std::optional<Driver> driver_;
  std::optional<Compiler> compiler_;
  std::vector<Card> cards_;
  std::mutex mutex_;
  std::map<int, CudaBackend> backends_;
};

/// Never destroyed: buffers and kernels may be dropped after static destructors have run.
Machine& machine() {
  static auto* const instance = new Machine();
  return *instance;
}

}  // namespace

void add_library_folder(const std::string& folder) { library_folders().push_back(folder); }

const Survey& survey() { return machine().survey(); }

Backend& backend(int ordinal) { return machine().backend(ordinal); }

Activity activity(int ordinal) {
  const Context::Counts& counts = machine().backend(ordinal).context().counts();
  return {counts.launches, counts.replays, counts.waits};
}

std::vector<std::string> library_problems() {
  if (survey().devices.empty()) return {};
  const LibrarySearch search{std::stoi(survey().nvrtc), paths_of};
  std::vector<std::string> problems;
  for (const auto open : {&LibrarySearch::cublas, &LibrarySearch::cudnn}) {
    try {
      (search.*open)();
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
  }
  return problems;
}

std::string nccl_problem() {
  try {
    open_nccl();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::unique_ptr<Communicator> communicator(int ordinal, int64_t rank, int64_t size,
                                           ShareBytes share) {
  return make_communicator(open_nccl(), machine().backend(ordinal).context(), rank, size,
                           std::move(share));
}

}  // namespace porcini::cuda
