#include "engine/exec/hidden_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/text.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

// Other programs change these folders all the time, so an error only ends the listing.
std::vector<std::string> real_entries_of(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::end(next); next.increment(error))
    paths.push_back(next->path());
  return paths;
}

// Sockets, and the empty files that serve as locks, are no input.
bool holds_bytes(const std::string& path) {
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) return std::ranges::any_of(real_entries_of(path), holds_bytes);
  return fs::is_directory(path, error) || (fs::file_size(path, error) > 0 && !error);
}

BlindSpot hidden_spot(const std::string& path, bool is_in_a_folder) {
  const char* advice = is_in_a_folder ? "Name it in the command or under `env`" : "Move it into the project";
  return {path, BlindSpot::Kind::UnreadFile,
          fmt::format("The pipeline looked for it, and did not get it, since each run has its own /tmp and /dev/shm. "
                      "{}, and the pipeline will see it.",
                      advice)};
}

}  // namespace

HiddenInputs::HiddenInputs(const Layout& layout) : layout_(layout) {
  for (const std::string& shared : {system_tmp(), system_shm()}) {
    for (const std::string& path : real_entries_of(shared)) {
      if (layout.zone_of(path) == Zone::Private && !layout.start().at(layout.paths().in_tree(path)))
        hidden_.push_back(path);
    }
  }
}

std::set<BlindSpot> HiddenInputs::wanted_by(const Outcome& outcome, const Tree& found) const {
  std::set<BlindSpot> spots;
  for (const std::string& path : hidden_) search(path, outcome, found, spots);
  return spots;
}

void HiddenInputs::search(const std::string& path, const Outcome& outcome, const Tree& found,
                          std::set<BlindSpot>& spots) const {
  const auto was_asked = [&](Aspect aspect) { return outcome.footprint.has(path, aspect); };
  const bool is_wanted = std::ranges::any_of(std::array{Aspect::Name, Aspect::Size, Aspect::Content}, was_asked) ||
                         (has_a_data_extension(path) && outcome.footprint.lists(path));
  if (!is_wanted || layout_.is_scratch(path) || layout_.zone_of(path) != Zone::Private) return;
  // What the scenario makes itself is only left over from a run by hand. But a folder that it makes may hold input.
  if (outcome.touched.contains(path) || found.at(layout_.paths().in_tree(path))) {
    for (const std::string& below : real_entries_of(path)) search(below, outcome, found, spots);
  } else if (holds_bytes(path)) {
    std::error_code error;
    const bool is_lone = std::ranges::count(hidden_, path) > 0 && !fs::is_directory(path, error);
    note(spots, hidden_spot(path, !is_lone || has_a_data_extension(path)));
  }
}

}  // namespace rerunproof
