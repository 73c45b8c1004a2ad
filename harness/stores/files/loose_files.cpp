#include "stores/files/loose_files.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "model/buckets.h"
#include "model/random_names.h"
#include "model/text.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

// Every state that was ever read is kept, so a folder of very many files is summed up.
constexpr std::size_t kMostNamedFiles = 1000;

bool has_another_role(const std::string& path, const Config& config) {
  const std::string absolute = (fs::path(config.folder) / path).lexically_normal().string();
  const auto holds = [&](const std::string& entry) { return is_within(path, entry) || is_within(absolute, entry); };
  return std::ranges::any_of(config.scratch, holds) || std::ranges::any_of(config.side_effects, holds) ||
         std::ranges::any_of(config.passthrough, holds);
}

bool is_accepted(const std::string& name, const Config& config) {
  return std::ranges::any_of(config.blind_spots,
                             [&](const auto& entry) { return matches_wildcard(entry.first, name); });
}

}  // namespace

void add_loose_files(const std::vector<LooseFile>& files, const std::string& relation, const Config& config,
                     State& state) {
  std::map<std::string, std::uint64_t> counts;
  std::size_t parts = 0;
  std::size_t spots = 0;
  Digest rest;
  for (const LooseFile& file : files) {
    if (has_another_role(file.path, config)) continue;
    const std::string name = steady_name(with_bucket_urls(file.path));
    if (!file.is_marker && !file.is_empty && (counts.contains(name) || ++spots <= kMostNamedFiles)) {
      state.blind_spots.insert({name, BlindSpot::Kind::UnreadFile,
                                "It lies in a target, but its name tells no format, so its content is not compared."});
    }
    // Files whose names differ only by chance are told apart by their number.
    const Digest nth = DigestBuilder().add(name).add(++counts[name]).finish();
    if (!file.is_marker && is_accepted(name, config)) continue;
    if (++parts > kMostNamedFiles) {
      rest += nth;
    } else {
      state.shape.insert({relation, (file.is_marker ? "marker file " : "file ") + name, nth});
    }
  }
  if (parts > kMostNamedFiles) state.shape.insert({relation, "set of further files that are not data", rest});
}

}  // namespace rerunproof
