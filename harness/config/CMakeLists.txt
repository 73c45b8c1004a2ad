add_layer(config USES model scenarios support LIBRARIES Boost::headers yaml-cpp nlohmann_json::nlohmann_json)
