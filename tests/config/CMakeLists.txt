add_suite(config LABEL unit LIBRARIES rerunproof_setup nlohmann_json::nlohmann_json)
