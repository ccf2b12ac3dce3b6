# The installed library holds the engine, and shows only what session.h declares.
add_library(porcini_library SHARED session.cc)
target_link_libraries(porcini_library PRIVATE porcini)
target_compile_features(porcini_library INTERFACE cxx_std_17)
set_target_properties(porcini_library PROPERTIES OUTPUT_NAME porcini EXPORT_NAME porcini
  SOVERSION 0 CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN/porcini)

include(GNUInstallDirs)
install(TARGETS porcini_library EXPORT porcini INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES session.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/porcini)
install(EXPORT porcini NAMESPACE porcini:: FILE porcini-config.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/porcini)
# oneDNN may lie in a Python environment, so the library gets a copy.
if(dnnl_FOUND)
  get_target_property(onednn DNNL::dnnl LOCATION)
  file(REAL_PATH ${onednn} onednn)
  install(FILES ${onednn} DESTINATION ${CMAKE_INSTALL_LIBDIR}/porcini RENAME libdnnl.so.3)
endif()
