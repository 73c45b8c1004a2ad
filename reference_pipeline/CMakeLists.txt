# A program of its own: it links to nothing from the harness.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(reference_core STATIC ${sources})
target_include_directories(reference_core PUBLIC src)

# The harness starts it thousands of times, and loading libcrypto and libstdc++ would be most of a run. The C library
# stays shared, so that libfaketime can move its clock.
find_library(REFERENCE_CRYPTO NAMES libcrypto.a crypto REQUIRED)
target_link_libraries(reference_core PRIVATE ${REFERENCE_CRYPTO} SQLite::SQLite3 nlohmann_json::nlohmann_json)

add_executable(reference-pipeline src/main.cpp)
add_executable(reference-pipeline-broken broken/main.cpp broken/rule_twins.cpp broken/contract_twins.cpp
               broken/config_twins.cpp)
foreach(program reference-pipeline reference-pipeline-broken)
  target_link_libraries(${program} PRIVATE reference_core)
  if(NOT RERUNPROOF_SANITIZE)
    target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  install(TARGETS ${program} RUNTIME DESTINATION bin)
endforeach()

# `rerunproof demo` finds these in ../share from its own program, in the build tree as in an install.
set(demo_folder share/rerunproof/reference_pipeline)
file(GLOB demo_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.yaml batches/*/*.jsonl)
foreach(file ${demo_files})
  configure_file(${file} ${PROJECT_BINARY_DIR}/${demo_folder}/${file} COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION ${demo_folder}/${folder})
endforeach()
