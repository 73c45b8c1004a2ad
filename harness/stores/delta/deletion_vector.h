#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rerunproof::delta {

// Where the log says that the numbers of a file's deleted rows are.
struct DeletionVector {
  std::string storage;  // u: in a file that is named by a UUID. i: in `place` itself.
  std::string place;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  bool operator==(const DeletionVector&) const = default;
};

// From 0, in ascending order. Throws Unreadable, and Doubt for a format that is not implemented here.
std::vector<std::uint64_t> deleted_rows(const DeletionVector& vector, const std::filesystem::path& table);

}  // namespace rerunproof::delta
