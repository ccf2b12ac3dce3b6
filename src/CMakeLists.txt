set(rooms core ir primitives transforms operators parallel runtime backends/cpu
  backends/cpu/routines)
list(TRANSFORM rooms APPEND "/*.cc")
file(GLOB sources CONFIGURE_DEPENDS ${rooms})

add_library(porcini STATIC ${sources})
set_target_properties(porcini PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(porcini PUBLIC .)
target_link_libraries(porcini PUBLIC hwy::hwy PRIVATE hwy::hwy_contrib OpenMP::OpenMP_CXX)

# Apart, so that no other file can include oneDNN's headers.
file(GLOB sources CONFIGURE_DEPENDS backends/cpu/onednn/*.cc)
add_library(porcini_onednn OBJECT ${sources})
set_target_properties(porcini_onednn PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(porcini_onednn PRIVATE .)
target_link_libraries(porcini_onednn PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
target_link_libraries(porcini PRIVATE porcini_onednn)

# Each operation rounds by itself, with no fused multiply-add, so that every instruction set and
# device gives the same bits. Nothing reads errno or the exception flags, which would stop
# vectorisation. Loops move elements as integers of their size, hence no strict aliasing.
file(GLOB loops CONFIGURE_DEPENDS backends/cpu/*_loops.cc backends/cpu/routines/*.cc)
set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS
  "-ffp-contract=off;-fno-math-errno;-fno-trapping-math;-fno-strict-aliasing;$<$<CONFIG:Release>:-O3>")

# Eigen compiles slowly, so only these files may include it, and they stay below -O3.
set_property(SOURCE backends/cpu/routines/iterated.cc backends/cpu/routines/linalg.cc APPEND
  PROPERTY COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>"
  "-isystem$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")

# Three targets on x86-64 (SSE4, AVX2, AVX-512) and one on Arm (NEON) keep the build short.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(porcini PUBLIC -march=x86-64-v2)
  target_compile_definitions(porcini PUBLIC HWY_DISABLE_PCLMUL_AES HWY_WANT_SSE4
    "HWY_DISABLED_TARGETS=(~(HWY_SSE4|HWY_AVX2|HWY_AVX3))")
else()
  target_compile_definitions(porcini PUBLIC HWY_COMPILE_ONLY_STATIC)
endif()

add_subdirectory(exchange)
add_subdirectory(backends/cuda)
if(NOT SKBUILD)
  add_subdirectory(library)
endif()
if(PORCINI_PYTHON)
  add_subdirectory(bindings)
endif()
