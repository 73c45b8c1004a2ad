add_layer(stores USES model formats support compare
          LIBRARIES SQLite::SQLite3 PkgConfig::xxhash PkgConfig::libarchive nlohmann_json::nlohmann_json
                    Threads::Threads Boost::headers PkgConfig::avro ${ROARING_LIBRARY})

# The sanitizers' libraries would load the system's C++ library, which is what this program exists to avoid.
add_executable(rerunproof-duckdb duckdb/host.c)
target_compile_options(rerunproof-duckdb PRIVATE -fno-sanitize=all)
target_link_options(rerunproof-duckdb PRIVATE -fno-sanitize=all)
target_link_libraries(rerunproof-duckdb PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(rerunproof_stores rerunproof-duckdb)
install(TARGETS rerunproof-duckdb RUNTIME DESTINATION bin)
