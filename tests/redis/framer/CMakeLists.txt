add_suite(redis_framer LABEL unit LIBRARIES rerunproof_servers rapidcheck)
