add_suite(routes LABEL system LIBRARIES rerunproof_reports NEEDS rerunproof)
add_subdirectory(long)
