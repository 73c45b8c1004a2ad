file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rerunproof ${sources})
target_compile_definitions(rerunproof PRIVATE RERUNPROOF_VERSION="${PROJECT_VERSION}")
target_link_libraries(rerunproof PRIVATE rerunproof_setup rerunproof_reports rerunproof_config rerunproof_targets
                                         rerunproof_support Boost::headers CLI11::CLI11)
