add_layer(formats USES model LIBRARIES ${CSV_LIBRARY} nlohmann_json::nlohmann_json)
