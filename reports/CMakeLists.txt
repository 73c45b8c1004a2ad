add_layer(reports USES model LIBRARIES Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml OpenSSL::Crypto)

foreach(part page timeline)
  file(READ render/assets/${part}.css ${part}_style)
  file(READ render/assets/${part}.js ${part}_script)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS render/assets/${part}.css render/assets/${part}.js)
endforeach()
configure_file(render/assets/assets.cpp.in assets.cpp @ONLY)
target_sources(rerunproof_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
