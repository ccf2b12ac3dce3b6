#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/threads.h"
#include "backends/cuda/cuda_backend.h"
#include "backends/cuda/libraries/tf32.h"
#include "bindings/bindings.h"

namespace porcini::bindings {

void bind_devices(nb::module_& module) {
  module.def("instruction_set", cpu::instruction_set);
  module.def("thread_count", cpu::thread_count);
  module.def("set_thread_count", cpu::set_thread_count);

  nb::class_<cuda::Survey>(module, "GpuSurvey")
      .def_ro("devices", &cuda::Survey::devices)
      .def_ro("driver", &cuda::Survey::driver)
      .def_ro("nvrtc", &cuda::Survey::nvrtc)
      .def_ro("problem", &cuda::Survey::problem);
  module.def("add_library_folder", cuda::add_library_folder);
  module.def("survey_gpus", cuda::survey, nb::rv_policy::reference);
  module.def("gpu_library_problems", cuda::library_problems);
  module.def("allow_tf32", [](bool in_matmul, bool in_convolution) {
    cuda::allows_tf32.in_matmul = in_matmul;
    cuda::allows_tf32.in_convolution = in_convolution;
  });

  nb::class_<cuda::Activity>(module, "GpuActivity")
      .def_ro("launches", &cuda::Activity::launches)
      .def_ro("replays", &cuda::Activity::replays)
      .def_ro("waits", &cuda::Activity::waits);
  module.def("gpu_activity", cuda::activity);

  module.def("use_cpu", [] { use_backend(cpu::backend()); });
  module.def("use_gpu", [](int ordinal) { use_backend(cuda::backend(ordinal)); });
  module.def("choose_later", [](const nb::callable& choose) {
    // Kept alive by its module: the engine must hold no reference when the interpreter ends.
    choose_backend_later([function = nb::handle(choose)] {
      const nb::gil_scoped_acquire locked;
      function();
    });
  });
  module.def(
      "send_ahead", [](const Tensor& tensor) { tensor.array_on(current_backend()); },
      "Moves a tensor to the device now, rather than when an operator first needs it.");
  module.def(
      "synchronize", [] { current_backend().synchronize(); },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace porcini::bindings
