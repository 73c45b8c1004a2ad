add_suite(secrets LABEL system LIBRARIES rerunproof_reports NEEDS rerunproof)
