#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

// Words of SQL, in any dialect.
namespace rerunproof {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

// Whether one of these lower-case words stands anywhere in the text, even in a string or a comment. One that ends
// in a bracket counts only before a bracket.
bool mentions(std::string_view sql, std::initializer_list<std::string_view> words);

// A name without its schema, as a point's label has it. Temporary tables are often named by a time or a random number.
std::string stable_name(const std::string& name);

}  // namespace rerunproof
