# nlohmann/json is only headers: those that pip installed for its build, or else the system's.
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp PATH_SUFFIXES nlohmann_json/include REQUIRED)

# Apart, since that library compiles slowly, and nothing here is hot.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(porcini_exchange OBJECT ${sources})
set_target_properties(porcini_exchange PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(porcini_exchange PRIVATE ..)
target_include_directories(porcini_exchange SYSTEM PRIVATE ${JSON_INCLUDE_DIR})
target_compile_options(porcini_exchange PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(porcini PRIVATE porcini_exchange)
