add_layer(servers USES stores routes workspace
          LIBRARIES nlohmann_json::nlohmann_json Threads::Threads OpenSSL::SSL Boost::headers pugixml::pugixml
                    PkgConfig::libpq PkgConfig::mariadb PkgConfig::mongoc PkgConfig::hiredis)
