# NVRTC compiles these at run time, so the library carries their text.
set(device_headers
    backends/common/sampling.h
    backends/common/scalar_math.h
    backends/cuda/device/arguments.h
    backends/cuda/device/folds.cuh
    backends/cuda/device/halves.cuh
    backends/cuda/device/memory.cuh
    backends/cuda/device/overlap.cuh
    backends/cuda/device/sweep.cuh)
file(GLOB routine_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src routines/device/*)
list(APPEND device_headers ${routine_headers})

set(entries "")
foreach(name IN LISTS device_headers)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/../../${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"header(${text})header\"},\n")
endforeach()
configure_file(device_headers.cc.in device_headers.cc @ONLY)

target_sources(
  porcini
  PRIVATE compiler.cc
          context.cc
          cuda_backend.cc
          disk_cache.cc
          driver.cc
          launcher.cc
          library.cc
          modules.cc
          nccl.cc
          pool.cc
          replay.cc
          schedule.cc
          source.cc
          structure.cc
          uploader.cc
          ${CMAKE_CURRENT_BINARY_DIR}/device_headers.cc)
file(GLOB routines CONFIGURE_DEPENDS libraries/*.cc routines/*.cc)
target_sources(porcini PRIVATE ${routines})
target_link_libraries(porcini PRIVATE ${CMAKE_DL_LIBS})
