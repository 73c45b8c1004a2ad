#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace rerunproof::records {

struct ListedFile {
  std::string path;
  std::string content;
  std::size_t rows = 0;
};

// A sample's file, and the generated one that takes its place.
struct Rewritten {
  ListedFile from, to;
};

// The sample's manifest, made true of a generated batch. No format is assumed: whatever equals a file's name, MD5,
// SHA-1, SHA-256 or SHA-512 is replaced, and in JSON also its size and row count, their totals and the batch's id.
std::string rewrite_manifest(const std::string& manifest, const std::vector<Rewritten>& files,
                             const std::string& old_id, const std::string& id);

}  // namespace rerunproof::records
