add_suite(init LABEL system LIBRARIES yaml-cpp NEEDS rerunproof)
