add_suite(safety_long LABEL long LIBRARIES rapidcheck NEEDS rerunproof)
