add_layer(servers USES stores
          LIBRARIES nlohmann_json::nlohmann_json Threads::Threads PkgConfig::libpq OpenSSL::SSL Boost::headers
                    pugixml::pugixml)
