add_layer(config USES model scenarios support LIBRARIES yaml-cpp nlohmann_json::nlohmann_json)
