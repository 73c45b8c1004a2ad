#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "support/secret_patterns.h"

// The process's one list of secret values, which starts with those of its environment. Any thread may use it.
namespace rerunproof {

// Twice this many hexadecimal digits, which nobody can guess.
std::string random_hex(std::size_t bytes);

// The harness's own environment.
std::map<std::string, std::string> own_variables();

void learn_secret(std::string value);
void learn_secrets(const std::vector<std::string>& values);

// The values on the list, even those that are not masked.
std::vector<std::string> known_secrets();

// Says that reports show this name, of a file or a relation for example. A password that equals it or one of its
// parts hides nothing, and to mask it would garble them.
void spare_name(const std::string& name);

// False for a value that is very short, a common default such as postgres, or spared. Such a value is masked only
// where it stands as a password.
bool is_worth_masking(const std::string& value);

// Where the text has a value of the list, however it is escaped.
std::vector<TextSpan> listed_secrets_in(const std::string& text, bool with_ordinary_words);

// Puts *** for those that are no ordinary words. For keys and names, which must not depend on a weak password.
std::string name_without_secrets(const std::string& name);

// Puts *** for every value of the list, and for whatever stands in one of the text's secret_places.
std::string without_secrets(const std::string& text);

// A connection string that works as before if the password comes from elsewhere.
std::string without_password(const std::string& dsn);

}  // namespace rerunproof
