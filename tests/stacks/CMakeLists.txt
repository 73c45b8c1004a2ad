add_suite(stacks LABEL long LIBRARIES nlohmann_json::nlohmann_json NEEDS rerunproof)
