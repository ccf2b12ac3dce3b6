# Apart, since nlohmann/json compiles slowly, and nothing here is hot.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(porcini_exchange OBJECT ${sources})
set_target_properties(porcini_exchange PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(porcini_exchange PRIVATE ..)
target_link_libraries(porcini_exchange PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(porcini_exchange PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(porcini PRIVATE porcini_exchange)
