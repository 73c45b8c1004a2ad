#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "stores/reading.h"

namespace rerunproof::sqlite {

// The key is a sum over the pages as they would be after recovery, so it changes about twice a commit, and each
// operation costs the pages that it wrote. Where a journal is unusual, the key follows the raw bytes instead.
std::unique_ptr<CrashView> follow_recovered_pages(const std::filesystem::path& workspace, const std::string& database);

}  // namespace rerunproof::sqlite
