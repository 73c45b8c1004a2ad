add_suite(mysql_framer LABEL unit LIBRARIES rerunproof_servers rapidcheck)
