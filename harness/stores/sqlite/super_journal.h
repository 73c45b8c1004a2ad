#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "stores/raw_view.h"

// A transaction over attached databases commits by deleting a super-journal. Each database's journal ends with that
// file's absolute path, and is rolled back only while it exists.
namespace rerunproof::sqlite {

// MAIN-mj and nine hexadecimal digits.
bool is_super_journal(const std::string& path);

// Nothing if the journal names no super-journal. The path is the pipeline's, so its tail is looked for under `root`.
std::optional<bool> super_journal_exists(const LiveFile& journal, const std::filesystem::path& root);

// Makes the copy of a journal decide for itself. SQLite would look at that absolute path, and might delete the file.
void settle_super_journal(const std::filesystem::path& journal, const std::filesystem::path& root);

}  // namespace rerunproof::sqlite
