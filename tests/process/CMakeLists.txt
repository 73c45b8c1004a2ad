add_executable(actor programs/actor.cpp)
set_target_properties(actor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_compile_options(actor PRIVATE -O0 -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(actor PRIVATE -static -s -fno-sanitize=all)
target_link_libraries(actor PRIVATE Threads::Threads)

add_suite(process LABEL unit LIBRARIES rerunproof_process rapidcheck NEEDS actor)
target_compile_definitions(process_tests PRIVATE ACTOR="$<TARGET_FILE:actor>")
