# Stand-ins for NVIDIA's libraries. LD_LIBRARY_PATH=<this build folder> selects them.
find_package(Boost REQUIRED COMPONENTS context)

function(add_stand_in target name version)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(
    ${target}
    PROPERTIES OUTPUT_NAME ${name}
               SOVERSION ${version}
               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
               CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # The sanitizers cannot follow a switch of fibers.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

add_stand_in(nvrtc_double nvrtc 13 nvrtc.cc)
add_stand_in(cuda_double cuda 1 driver.cc grid.cc host_compiler.cc streams.cc)
target_link_libraries(cuda_double PRIVATE Boost::context ${CMAKE_DL_LIBS})
target_compile_definitions(
  cuda_double
  PRIVATE PORCINI_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
          PORCINI_DOUBLE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
          PORCINI_DOUBLE_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(cuda_double nvrtc_double)

add_stand_in(nccl_double nccl 2 nccl.cc)
target_link_libraries(nccl_double PRIVATE cuda_double)

# Without a SONAME they do not answer to the real libraries' names, so PyTorch can load those too.
add_stand_in(cublas_double cublas 13 cublas.cc)
add_stand_in(cudnn_double cudnn 9 attention.cc convolution.cc cudnn.cc)
add_stand_in(cudnn_planner cudnn_planner 9 cudnn_planner.cc)
set_target_properties(cublas_double PROPERTIES NO_SONAME ON SUFFIX .so.13)
set_target_properties(cudnn_double cudnn_planner PROPERTIES NO_SONAME ON SUFFIX .so.9)
target_sources(cuda_double PRIVATE cudnn_loader.cc)
target_link_libraries(cublas_double PRIVATE cuda_double)
target_link_libraries(cudnn_double PRIVATE cuda_double)
