add_layer(setup USES config explore LIBRARIES yaml-cpp nlohmann_json::nlohmann_json)
