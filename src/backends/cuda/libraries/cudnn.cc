#include "backends/cuda/libraries/cudnn.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "backends/cuda/libraries/operations.h"
#include "backends/cuda/libraries/tf32.h"
#include "backends/cuda/routines/attention.h"
#include "core/error.h"

namespace porcini::cuda {
namespace {

/// An engine that wants more scratch memory, beyond what the operands take, is passed over.
constexpr int64_t spare_workspace = int64_t{1} << 30;

/// Whether the engine sums in full precision, and always in one order.
bool is_exact(const Descriptor& configuration, bool allows_tensor_cores) {
  const Descriptor engine =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR).at(0);
  const auto notes = engine.values<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                                CUDNN_TYPE_NUMERICAL_NOTE);
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && !allows_tensor_cores);
  });
}

}  // namespace

struct Dnn::Plan {
  Descriptor descriptor;
  int64_t workspace_bytes;
};

struct Dnn::Problem {
  RoutineCall call;
  /// By alignment, and whether tensor cores are allowed. None is dropped, since a CUDA graph may
  /// hold its kernels.
  std::map<std::pair<int64_t, bool>, Plan> plans = {};
};

Dnn::Dnn(const Context& context, const LibrarySearch& search)
    : context_(context), cudnn_{search.cudnn()} {
  context.enter();
  cudnn_.call(cudnn_.create, &handle_);
}

// It takes the first that suits in cuDNN's own ranking. Timing them would delay the first step, and
// make results differ from run to run.
Dnn::Plan Dnn::choose_plan(const RoutineCall& call, int64_t alignment,
                           bool allows_tensor_cores) const {
  const Descriptor graph = describe_graph(cudnn_, handle_, call, alignment);
  const int64_t most_workspace = spare_workspace + call.bytes();
  std::string refusal = "it offers none that is exact and fits in its scratch memory";
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      refusal = error.what();
    }
  };
  for (const int mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    std::vector<Descriptor> ranked;
    attempt([&] {
      ranked = Descriptor(cudnn_, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                   .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                   .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                   .finalize()
                   .parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    });
    for (const Descriptor& configuration : ranked) {
      if (!is_exact(configuration, allows_tensor_cores)) continue;
      Plan plan{Descriptor(cudnn_, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), most_workspace + 1};
      attempt([&] {
        plan.workspace_bytes =
            plan.descriptor.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_)
                .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
                .finalize()
                .values<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64)
                .at(0);
      });
      if (plan.workspace_bytes <= most_workspace) return plan;
    }
  }
  fail(ErrorKind::runtime, "cuDNN has no engine for ", call.routine->describe(), ": ", refusal,
       call.as<Attention>() != nullptr ? "; set PORCINI_FUSED_ATTENTION=0 to do without" : "");
}

const Dnn::Plan& Dnn::plan_for(Problem& problem, int64_t alignment) {
  const bool allows_tensor_cores =
      problem.call.results[0].type.dtype != DType::f32 || allows_tf32.in_convolution;
  const std::pair key{alignment, allows_tensor_cores};
  if (const auto found = problem.plans.find(key); found != problem.plans.end())
    return found->second;
  Plan plan = choose_plan(problem.call, alignment, allows_tensor_cores);
  return problem.plans.emplace(key, std::move(plan)).first->second;
}

void Dnn::execute(Problem& problem, const std::vector<void*>& addresses) {
  int64_t bits = 0;
  for (void* address : addresses) bits |= std::bit_cast<int64_t>(address);
  Dims ids(addresses.size());
  std::iota(ids.begin(), ids.end(), 1);
  const std::lock_guard lock(mutex_);
  const Plan& plan = plan_for(problem, word_bytes(bits));
  const std::shared_ptr<Buffer> workspace = context_.allocate(plan.workspace_bytes);
  const Descriptor arguments =
      Descriptor(cudnn_, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
          .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids)
          .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses)
          .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace->data())
          .finalize();
  cudnn_.call(cudnn_.set_stream, handle_, context_.stream());
  cudnn_.call(cudnn_.execute, handle_, plan.descriptor.get(), arguments.get());
}

Runner Dnn::runner(const RoutineCall& call) {
  std::string key = text(call.routine->describe(), call.results[0].type);
  for (const RoutineCall::Operand& input : call.inputs) key += text(input.type);
  context_.enter();
  const std::lock_guard lock(mutex_);
  const auto problem = problems_.get(key, [&] { return std::make_shared<Problem>(Problem{call}); });
  plan_for(*problem, vector_bytes);

  return [this, problem](Buffers buffers) {
    const Driver& driver = context_.enter();
    const RoutineCall& call = problem->call;
    std::vector<void*> addresses(buffers.at, buffers.at + call.inputs.size() + call.results.size());
    // Attention has no engine for an operand that is not aligned, so that is copied.
    std::vector<std::shared_ptr<Buffer>> copies;
    for (size_t i = 0; i < call.inputs.size() && call.as<Attention>() != nullptr; ++i) {
      const auto from = std::bit_cast<CUdeviceptr>(addresses[i]);
      if (from % vector_bytes == 0) continue;
      const int64_t bytes = call.inputs[i].type.bytes();
      addresses[i] = copies.emplace_back(context_.allocate(bytes))->data();
      driver.call(driver.copy, std::bit_cast<CUdeviceptr>(addresses[i]), from, bytes,
                  context_.stream());
    }
    execute(*problem, addresses);
  };
}

}  // namespace porcini::cuda
