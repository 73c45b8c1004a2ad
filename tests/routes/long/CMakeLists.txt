add_suite(stand_ins LABEL long LIBRARIES rerunproof_reports rerunproof_servers NEEDS rerunproof)
