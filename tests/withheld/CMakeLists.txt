add_executable(waiter programs/waiter.c)
set_target_properties(waiter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_compile_options(waiter PRIVATE -fno-sanitize=all)
target_link_options(waiter PRIVATE -fno-sanitize=all)
target_link_libraries(waiter PRIVATE Threads::Threads rt)

add_suite(withheld LABEL system LIBRARIES rerunproof_reports NEEDS rerunproof waiter)
target_compile_definitions(withheld_tests PRIVATE WAITER="$<TARGET_FILE:waiter>")
