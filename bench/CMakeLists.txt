add_executable(bare-scan bare_scan.cpp)
target_link_libraries(bare-scan PRIVATE SQLite::SQLite3)

add_executable(traced-run traced_run.cpp)
target_link_libraries(traced-run PRIVATE rerunproof_exec)

add_custom_target(bench_programs DEPENDS bare-scan traced-run)
