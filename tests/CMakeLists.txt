find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/scratch.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(test_support PUBLIC rerunproof_support GTest::gmock)

# One test program from the current folder. LABEL is `unit` (also run under sanitizers), `system` (runs the programs) or
# `long` (the same, but left out of a plain ci/test).
function(add_suite name)
  cmake_parse_arguments(SUITE "" "LABEL" "LIBRARIES;NEEDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE test_support GTest::gmock_main ${SUITE_LIBRARIES})
  if(SUITE_NEEDS)
    add_dependencies(${name}_tests ${SUITE_NEEDS})
  endif()
  add_dependencies(${SUITE_LABEL}_suites ${name}_tests)
  gtest_discover_tests(${name}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${SUITE_LABEL} TIMEOUT 300)
endfunction()

add_custom_target(unit_suites)
add_custom_target(system_suites)
add_custom_target(long_suites)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
