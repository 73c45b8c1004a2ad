#pragma once

#include <map>
#include <optional>
#include <string>

#include "servers/endpoint.h"

// What makes a scenario, and nothing else, trust the throwaway authority.
namespace rerunproof {

// The files that it starts with, by their absolute paths. With `keeps_others`, it still trusts whom the user does.
std::map<std::string, std::string> trust_files(bool keeps_others);

// The variables that name them.
Variables trust_variables(bool keeps_others);

// For a client that names a list of authorities itself: if the file is one, that which it is to read instead.
std::optional<std::string> trust_file_in_place_of(const std::string& file);

}  // namespace rerunproof
