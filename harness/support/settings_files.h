#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rerunproof {

// The secrets in the text of a file. Its absolute path tells the format.
std::vector<std::string> secrets_in_file(const std::string& path, const std::string& text);

// Learns them from the copy at `location`, if that is a small, readable, regular file. Returns whether there is a file.
bool learn_from_file(const std::string& path, const std::filesystem::path& location);

// Learns from the .env files at the top of a folder, and spares the names of the folder and of what is in it.
void learn_from_folder(const std::filesystem::path& folder);

// What the folder's .env sets, if it has one.
std::map<std::string, std::string> dotenv_variables(const std::filesystem::path& folder);

}  // namespace rerunproof
