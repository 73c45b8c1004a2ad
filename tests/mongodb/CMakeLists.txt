add_suite(mongodb LABEL long LIBRARIES rerunproof_targets rerunproof_reports NEEDS rerunproof)
