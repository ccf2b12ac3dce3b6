file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(porcini_tests ${sources})
target_link_libraries(porcini_tests PRIVATE porcini GTest::gtest_main)

add_test(NAME engine COMMAND porcini_tests)
set_tests_properties(engine PROPERTIES LABELS engine)
