#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/digest.h"

namespace rerunproof {

struct FileMember {
  std::string name;
  Digest content;
};

// The files in an archive or a workbook, without their times and compression. Any other file, or a damaged archive, is
// one member with no name. If its `bytes` are not packed, a digest of them that is known already serves as its content.
std::vector<FileMember> members_of(const std::filesystem::path& file, const std::optional<Digest>& bytes = {});

}  // namespace rerunproof
