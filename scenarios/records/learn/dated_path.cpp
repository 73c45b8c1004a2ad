#include "scenarios/records/learn/dated_path.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t longest_gap_in_an_id = 8;  // As in year=2026/month=03.

std::vector<std::size_t> places_from(std::size_t at, const std::string& path, const std::string& id) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < id.size(); ++i) {
    if (!has_digit_at(id, i)) continue;
    const bool starts_part = i > 0 && (!has_digit_at(id, i - 1) || (id.size() == 8 && (i == 4 || i == 6)));
    for (std::size_t gap = 0; starts_part && gap < longest_gap_in_an_id && !has_digit_at(path, at); ++gap) ++at;
    if (at >= path.size() || path[at] != id[i]) return {};
    places.push_back(at++);
  }
  return has_digit_at(path, at) ? std::vector<std::size_t>() : places;
}

}  // namespace

std::vector<std::size_t> digit_places(const std::string& path, const std::string& id) {
  std::vector<std::size_t> places;
  for (std::size_t at = 0; places.empty() && at < path.size(); ++at) {
    if (at == 0 || !has_digit_at(path, at - 1)) places = places_from(at, path, id);
  }
  return places;
}

std::optional<std::string> with_digits_of(std::string path, const std::string& old_id, const std::string& id) {
  const std::vector<std::size_t> places = digit_places(path, old_id);
  std::string digits = id;
  std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
  if (places.empty() || places.size() != digits.size()) return std::nullopt;
  for (std::size_t i = 0; i < places.size(); ++i) path[places[i]] = digits[i];
  return path;
}

}  // namespace rerunproof::records
