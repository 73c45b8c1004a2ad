add_suite(cache LABEL system LIBRARIES rerunproof_reports NEEDS rerunproof)
