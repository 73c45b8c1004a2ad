add_layer(scenarios USES model formats LIBRARIES Boost::headers rapidcheck nlohmann_json::nlohmann_json OpenSSL::Crypto
          PkgConfig::libarchive ${CCTZ_LIBRARY})
