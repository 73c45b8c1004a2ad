#include "setup/dated_inputs.h"

#include <algorithm>
#include <filesystem>

#include "model/text.h"
#include "scenarios/records/learn/dated_path.h"

namespace rerunproof {
namespace {

using records::has_digit_at;
using Places = std::vector<std::size_t>;

constexpr std::size_t kShortestId = 4;
constexpr std::string_view kIsoDay = "2026-03-01";

// Adds the paths that go on from `start` as `input` does, but for the digits at these places.
void add_alike(const std::string& start, const std::string& input, const Places& places, const std::string& folder,
               std::vector<std::string>& found) {
  const std::size_t end = std::min(input.find('/', start.size()), input.size());
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(folder) / start, unreadable)) {
    const std::string path = start + entry.path().filename().string();
    bool fits = path.size() == end;
    for (std::size_t at = start.size(); fits && at < end; ++at)
      fits = std::ranges::binary_search(places, at) ? has_digit_at(path, at) : path[at] == input[at];
    if (fits) end == input.size() ? found.push_back(path) : add_alike(path + "/", input, places, folder, found);
  }
}

}  // namespace

std::vector<BatchSpec> batches_named_like(const std::string& path, const std::string& id, const std::string& folder) {
  if (id.size() < kShortestId || !has_digit_at(id, 0) || id.find_first_not_of("0123456789-_:T") != std::string::npos)
    return {};
  const Places places = records::digit_places(path, id);
  if (places.empty()) return {};
  std::vector<std::string> inputs;
  add_alike("", path.substr(0, path.find('/', places.back())), places, folder, inputs);
  std::ranges::sort(inputs);
  std::vector<BatchSpec> batches;
  for (const std::string& input : inputs) {
    BatchSpec& batch = batches.emplace_back(BatchSpec{id, input});
    for (std::size_t i = 0, digit = 0; i < id.size(); ++i) {
      if (has_digit_at(id, i)) batch.id[i] = input[places[digit++]];
    }
  }
  return batches;
}

std::vector<BatchSpec> days_given_to(const Command& command) {
  const std::string text = replace_all(replace_all(join(command.words, " "), "=", " "), "_", "-") + " ";
  for (const char* name : {"date", "day", "ds", "dt", "run-date", "logical-date", "execution-date", "partition"}) {
    const std::string flag = std::string("--") + name + " ";
    const std::size_t at = text.find(flag);
    if (at == std::string::npos) continue;
    const std::string day = text.substr(at + flag.size(), text.find(' ', at + flag.size()) - at - flag.size());
    const std::optional<Instant> instant = day.size() == kIsoDay.size() ? parse_instant(day) : std::nullopt;
    if (!instant || !format_instant(*instant).starts_with(day)) continue;
    return {{day}, {format_instant(*instant + std::chrono::days(1)).substr(0, kIsoDay.size())}};
  }
  return {};
}

}  // namespace rerunproof
