#pragma once

#include <filesystem>
#include <functional>
#include <string>

// A driver checks two things that it never sends: its password, and the name of its replica set. These seek them in
// the environment, the arguments and the small text files of the project, which lies under `files`.
namespace rerunproof::mongodb {

// As a PasswordSearch, the likeliest first. One that fits joins the secrets.
bool find_password(const std::string& given, const std::filesystem::path& files,
                   const std::function<bool(const std::string&)>& fits);

// If no text names one, the usual name.
std::string find_set_name(const std::filesystem::path& files);

}  // namespace rerunproof::mongodb
