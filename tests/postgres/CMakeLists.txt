add_suite(postgres LABEL long LIBRARIES rerunproof_targets rerunproof_reports PkgConfig::libpq NEEDS rerunproof)
add_subdirectory(framer)
