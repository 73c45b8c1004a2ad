add_suite(postgres_framer LABEL unit LIBRARIES rerunproof_servers rapidcheck)
