add_layer(exec USES model support config process workspace compare targets scenarios LIBRARIES Threads::Threads OpenSSL::Crypto)

# It is loaded into the pipeline's programs, which have no sanitizer's library.
add_library(rerunproof-sleep MODULE deadlines.c)
set_target_properties(rerunproof-sleep PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_compile_options(rerunproof-sleep PRIVATE -fno-sanitize=all)
target_link_options(rerunproof-sleep PRIVATE -fno-sanitize=all)
target_link_libraries(rerunproof-sleep PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(rerunproof_exec rerunproof-sleep)
install(TARGETS rerunproof-sleep LIBRARY DESTINATION bin)
