# The system's Highway if it is recent enough, else a pinned release, which needs the network.
find_package(hwy 1.0.3 CONFIG QUIET)
if(NOT hwy_FOUND)
  include(FetchContent)
  foreach(part EXAMPLES INSTALL TESTS)
    set(HWY_ENABLE_${part} OFF CACHE BOOL "")
  endforeach()
  FetchContent_Declare(highway
    GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.2.0 GIT_SHALLOW TRUE)
  FetchContent_MakeAvailable(highway)
  add_library(hwy::hwy ALIAS hwy)
  add_library(hwy::hwy_contrib ALIAS hwy_contrib)
endif()
