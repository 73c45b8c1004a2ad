# Designated initializers leave members at their defaults on purpose, and GCC 12 raises -Wrestrict inside std::string.
# In a unity build it takes every source for a header, and so raises -Wsubobject-linkage.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-subobject-linkage>")
# Keeps the checkout's path out of the programs, so that checkouts share ccache's results.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# A seed must give the same data, and rows the same checksum, as on x86-64. There a char is signed, and a product is
# rounded before it is added.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()
if(RERUNPROOF_WERROR)
  add_compile_options(-Werror)
endif()
if(RERUNPROOF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(RERUNPROOF_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()
