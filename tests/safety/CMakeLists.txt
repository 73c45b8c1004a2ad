add_suite(safety LABEL system LIBRARIES rapidcheck NEEDS rerunproof)
add_subdirectory(long)
