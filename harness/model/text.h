#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rerunproof {

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

// "1 row", "1,200 rows". Give `plural` where adding an s is wrong.
std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// One word for sh, quoted only when it must be.
std::string shell_quote(std::string_view word);

// Whether `path` is `folder` or lies under it. Both are normal, with no trailing slash.
bool is_within(std::string_view path, std::string_view folder);

// Whether a name matches a pattern in which * stands for any text. Case does not count.
bool matches_wildcard(std::string_view pattern, std::string_view name);
// Where several patterns match, the one with the greatest precision counts.
std::pair<bool, std::ptrdiff_t> precision_of(std::string_view pattern);

// The name with a * for each part that looks like a timestamp or a random id, as in stage_1772352000. A date is no such
// part. In a leftover's name, shorter numbers such as dates and process ids count too.
std::string without_stamps(std::string_view name, bool is_leftover = false);

// The candidate closest to a misspelt word, or nothing if there are no candidates.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace rerunproof
