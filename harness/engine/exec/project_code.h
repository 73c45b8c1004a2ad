#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "model/config.h"
#include "sandbox/workspace/folder.h"

// Which of a project's files are its own code and settings.
namespace rerunproof {

constexpr std::size_t kMostProjectFiles = 5'000;

// Whether a folder of this name holds what a tool has put there, and not what the project's authors wrote.
bool is_installed_folder(const std::string& name);

// A file that a command names may have any ending but that of data.
bool may_hold_code(const std::string& path, std::uint64_t size, bool is_named_by_a_command = false);

// The code in a snapshot of the project, by path.
Files code_in(const BlockStore& store, const Tree& project, const std::function<bool(const std::string&)>& is_left_out);

// The part of it that a command names itself.
Files code_named_by(const Command& command, const BlockStore& store, const Tree& project);

}  // namespace rerunproof
