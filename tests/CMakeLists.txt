find_package(GTest REQUIRED)
include(GoogleTest)

# Leaves out the daemon, which none of them links.
add_custom_target(unit_tests)

# Makes the test program AREA_tests from the current folder's sources.
function(sinkd_unit_tests area)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${area}_tests ${sources})
  target_link_libraries(${area}_tests PRIVATE GTest::gmock_main ${ARGN})
  add_dependencies(unit_tests ${area}_tests)
  sinkd_unite_by_folder(${area}_tests)
  gtest_discover_tests(${area}_tests DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

sinkd_add_folders(unit/*)
add_subdirectory(fuzz)
