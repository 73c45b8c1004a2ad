# The program writes its own manual page and completions, from the declarations that --help is made from.
set(generated_files)
function(add_generated kind path)
  set(output ${PROJECT_BINARY_DIR}/${path})
  cmake_path(GET path PARENT_PATH folder)
  add_custom_command(OUTPUT ${output} COMMAND rerunproof generate ${kind} --out ${output} DEPENDS rerunproof VERBATIM)
  install(FILES ${output} DESTINATION ${folder})
  set(generated_files ${generated_files} ${output} PARENT_SCOPE)
endfunction()

add_generated(man share/man/man1/rerunproof.1)
add_generated(bash share/bash-completion/completions/rerunproof)
add_generated(zsh share/zsh/vendor-completions/_rerunproof)
add_generated(fish share/fish/vendor_completions.d/rerunproof.fish)

# Only ci/package installs it.
add_executable(launcher ci/launcher.c)
set_target_properties(launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(launcher PRIVATE -s)

# Everything that is installed, and no test.
add_custom_target(programs ALL DEPENDS ${generated_files})
add_dependencies(programs rerunproof reference-pipeline reference-pipeline-broken launcher)

install(TARGETS rerunproof RUNTIME DESTINATION bin)
install(DIRECTORY docs DESTINATION share/doc/rerunproof)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/rerunproof OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rerunproof project")
set(CPACK_PACKAGE_DESCRIPTION
    "rerunproof runs a pipeline's own command, unmodified, in a scratch copy.
It kills it, replays it and delays it, and compares the rows that come out.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfaketime, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mariadb-server, postgresql, redis-server, sqlite3")
include(CPack)
