add_suite(cut LABEL system LIBRARIES rerunproof_reports rerunproof_servers NEEDS rerunproof)
