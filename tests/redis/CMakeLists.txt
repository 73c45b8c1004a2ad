add_suite(redis LABEL long LIBRARIES rerunproof_targets rerunproof_reports NEEDS rerunproof)
add_subdirectory(framer)
