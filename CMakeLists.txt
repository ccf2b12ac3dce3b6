cmake_minimum_required(VERSION 3.22)
project(porcini LANGUAGES CXX)

option(PORCINI_PYTHON "Build the Python extension module" OFF)
option(PORCINI_TESTS "Build the C++ tests and the CUDA test double" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(cmake/eigen.cmake)
include(cmake/highway.cmake)
include(cmake/json.cmake)
include(cmake/onednn.cmake)
find_package(OpenMP REQUIRED)

add_compile_options(-Wall -Wextra)
add_subdirectory(src)

if(PORCINI_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/cuda)
endif()
