add_subdirectory(double)

add_executable(cuda_tests backend_test.cc disk_cache_test.cc double_test.cc plan_test.cc random_test.cc)
target_link_libraries(cuda_tests PRIVATE porcini GTest::gtest_main)
add_dependencies(cuda_tests cuda_double nccl_double cublas_double cudnn_double)

# Run by hand, the same program tests a real card.
add_test(NAME cuda_on_double COMMAND cuda_tests)
set_tests_properties(
  cuda_on_double
  PROPERTIES
    ENVIRONMENT
    "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/double;PORCINI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;PORCINI_REQUIRE_GPU=1"
)
