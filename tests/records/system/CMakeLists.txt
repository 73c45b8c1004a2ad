add_suite(records_system LABEL long LIBRARIES nlohmann_json::nlohmann_json NEEDS rerunproof)
