add_suite(engine LABEL unit LIBRARIES rerunproof_explore rapidcheck)
