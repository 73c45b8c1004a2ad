add_suite(mongodb_wire LABEL unit LIBRARIES rerunproof_servers PkgConfig::mongoc rapidcheck)
