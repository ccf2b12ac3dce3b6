#include "backends/cuda/compiler.h"

#include <memory>

#include "core/error.h"

namespace porcini::cuda {
namespace {

/// The first to have `--minimal`.
constexpr Version oldest_nvrtc{12, 4};

std::vector<std::string> options_for(Version nvrtc, int target) {
  std::vector<std::string> options{
      text("--gpu-architecture=sm_", target), "--std=c++20",
      // The headers that the CPU shares have no `__device__`.
      "--device-as-default-execution-space",
      // Leaves textures and the device runtime out of what every compilation parses.
      "--minimal",
      // Round each operation as the CPU does.
      "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"};
  // It would keep a second copy of each kernel, in the driver's cache.
  if (nvrtc.major >= 13) options.emplace_back("--no-cache");
  return options;
}

}  // namespace

template <class Signature, class... Arguments>
void Compiler::call(const Function<Signature>& function, Arguments... arguments) const {
  if (const nvrtcResult status = function(arguments...); status != NVRTC_SUCCESS) {
    fail(ErrorKind::runtime, function.name, " failed with ", nvrtc_.get_error_string(status));
  }
}

Compiler::Compiler(Library library) : nvrtc_{std::move(library)} {
  call(nvrtc_.get_version, &version_.major, &version_.minor);
  if (version_.is_before(oldest_nvrtc)) {
    fail(ErrorKind::runtime, "NVRTC ", version_.name(), " is older than ", oldest_nvrtc.name());
  }
  nvrtc_.library.open_companion("libnvrtc-builtins.so." + version_.name());

  int count = 0;
  call(nvrtc_.architecture_count, &count);
  targets_.resize(count);
  call(nvrtc_.architectures, targets_.data());

  identity_ = version_.name();
  for (const Header& header : device_headers()) identity_ += digest(header.text);
}

std::optional<int> Compiler::target_for(int architecture) const {
  std::optional<int> best;
  for (const int target : targets_) {
    // Machine code runs on later cards of its own generation only.
    if (target / 10 == architecture / 10 && target <= architecture && best < target) best = target;
  }
  return best;
}

std::string Compiler::compile(const std::string& source, int target) const {
  const std::vector<std::string> options = options_for(version_, target);
  return cache_.get(text(identity_, options, source), [&] { return build(source, options); });
}

std::string Compiler::build(const std::string& source,
                            const std::vector<std::string>& options) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const Header& header : device_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  call(nvrtc_.create, &program, source.c_str(), "kernel.cu", static_cast<int>(names.size()),
       texts.data(), names.data());
  const std::unique_ptr<nvrtcProgram, nvrtcResult (*)(nvrtcProgram*)> owner(&program,
                                                                            nvrtc_.destroy.pointer);

  const auto output = [&](const auto& get_size, const auto& get_bytes) {
    size_t size = 0;
    call(get_size, program, &size);
    std::string bytes(size, '\0');
    call(get_bytes, program, bytes.data());
    return bytes;
  };
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const nvrtcResult status = nvrtc_.compile(program, static_cast<int>(words.size()), words.data());
  if (status != NVRTC_SUCCESS) {
    fail(ErrorKind::runtime, "NVRTC ", version_.name(), " could not compile a kernel (",
         nvrtc_.get_error_string(status), "):\n", output(nvrtc_.log_size, nvrtc_.log).c_str(), "\n",
         source);
  }
  return output(nvrtc_.cubin_size, nvrtc_.cubin);
}

}  // namespace porcini::cuda
