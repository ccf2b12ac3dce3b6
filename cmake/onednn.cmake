# On x86-64, Intel's wheel puts oneDNN in a Python environment, which may be pip's temporary one.
# Otherwise it is the system's, or else a pinned release, which needs the network and a long build.
set(onednn_prefixes ${PROJECT_SOURCE_DIR}/.venv)
if(SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*sys.path, sep=';', end='')"
    OUTPUT_VARIABLE onednn_prefixes)
  list(TRANSFORM onednn_prefixes APPEND /../../..)
endif()
find_package(dnnl 3.2 CONFIG QUIET HINTS ${onednn_prefixes})
if(NOT dnnl_FOUND)
  include(FetchContent)
  set(DNNL_LIBRARY_TYPE STATIC CACHE STRING "")
  set(DNNL_ENABLE_PRIMITIVE "CONVOLUTION;MATMUL;REORDER" CACHE STRING "")
  foreach(part DNNL_BUILD_EXAMPLES DNNL_BUILD_TESTS ONEDNN_BUILD_GRAPH)
    set(${part} OFF CACHE BOOL "")
  endforeach()
  FetchContent_Declare(onednn
    GIT_REPOSITORY https://github.com/uxlfoundation/oneDNN.git GIT_TAG v3.7.3 GIT_SHALLOW TRUE)
  FetchContent_MakeAvailable(onednn)
  add_library(DNNL::dnnl ALIAS dnnl)
endif()
