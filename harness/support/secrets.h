#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace rerunproof {

// Twice this many hexadecimal digits, which nobody can guess.
std::string random_hex(std::size_t bytes);

// Adds a value to the process's one list of secrets. Any thread may call it.
void learn_secret(std::string value);

// The values on that list, even those that are too short to be masked.
std::vector<std::string> known_secrets();

// Puts *** for the password in a URL, for what follows password= or token= and the like, and for the value of each
// variable with such a name, in `env` or in the harness's own environment.
std::string without_secrets(std::string text, const std::map<std::string, std::string>& env = {});

// Only the passwords in URLs and after password=, for text that must otherwise stay exactly as it is.
std::string with_passwords_starred(const std::string& text);

// A connection string that works as before if the password comes from elsewhere.
std::string without_password(const std::string& dsn);

}  // namespace rerunproof
