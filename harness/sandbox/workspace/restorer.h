#pragma once

#include <string>

#include "sandbox/workspace/block_store.h"
#include "sandbox/workspace/file_cache.h"
#include "sandbox/workspace/tree.h"

namespace rerunproof {

// Turns the folder `root`, which holds exactly `from`, into `to`, and tells `cache` of the files that it wrote.
// A folder that is in both keeps its inode. Nothing is written through a hard link, whose other name might be a
// user's file. Throws Doubt.
void rewrite_folder(const BlockStore& store, FileCache& cache, const std::string& root, const Tree& from,
                    const Tree& to);

// Removes a socket or a device below `root`, whatever the modes of the folders above it.
void remove_special_file(const std::string& root, const std::string& path);

}  // namespace rerunproof
