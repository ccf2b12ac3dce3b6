find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE porcini)

# A sanitized module loads only after the sanitizers' library, so it stays in the build folder.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/porcini)
  return()
endif()

# The stubs of the module and of the operator classes are made from what was just built.
if(SKBUILD)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/python)
  install(DIRECTORY ${package}/ DESTINATION . PATTERN __pycache__ EXCLUDE)
  # oneDNN may lie in an environment that pip is about to delete, so the package gets a copy.
  if(dnnl_FOUND)
    get_target_property(onednn DNNL::dnnl LOCATION)
    install(FILES ${onednn} DESTINATION porcini RENAME libdnnl.so.3)
    set_target_properties(_core PROPERTIES BUILD_RPATH $ORIGIN)
  endif()
else()
  set(package ${PROJECT_SOURCE_DIR}/python)
endif()
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}/porcini)
add_custom_command(TARGET _core POST_BUILD
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/write_stubs.py ${package})
