#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

// A path may spell a batch's id with other signs between its parts: 2026-03-01 as 20260301, or as y=2026/m=03/d=01.
namespace rerunproof::records {

inline bool has_digit_at(const std::string& text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

// Where each digit of the id stands in the path, at its first mention. Empty if it has none.
std::vector<std::size_t> digit_places(const std::string& path, const std::string& id);

// The path with the digits of another id in those places. Nothing if the ids have not as many.
std::optional<std::string> with_digits_of(std::string path, const std::string& old_id, const std::string& id);

}  // namespace rerunproof::records
