add_suite(mysql LABEL long LIBRARIES rerunproof_servers rerunproof_reports NEEDS rerunproof)
add_subdirectory(framer)
