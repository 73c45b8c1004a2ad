#include "stores/files/loose_files.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "model/buckets.h"
#include "model/random_names.h"
#include "model/text.h"
#include "stores/formats/members.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

// Every state that was ever read is kept, so a folder of very many files is summed up.
constexpr std::size_t kMostNamedFiles = 1000;
constexpr const char* kFurtherFiles = "further files that are not data";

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

// Each member is a part by itself, so that one which varies from run to run does not hide the others.
std::vector<ShapePart> versions_in(const LooseFile& file, const std::string& name, const std::string& relation) {
  std::vector<ShapePart> parts;
  for (const FileMember& member : members_of(file.file, file.content)) {
    const std::string inside = member.name.empty() ? "" : ", in its member " + steady_name(member.name);
    parts.push_back({relation, "version of " + name + inside, member.content, name});
  }
  return parts;
}

void add_versions(const std::map<ShapePart, std::uint64_t>& counts, const std::string& relation, State& state) {
  std::size_t parts = 0;
  Digest rest;
  for (const auto& [part, count] : counts) {
    const Digest definition = DigestBuilder().add(part.description).add(part.definition).add(count).finish();
    if (++parts > kMostNamedFiles) {
      rest += definition;
    } else {
      state.shape.insert({relation, part.description, definition, part.file});
    }
  }
  if (parts > kMostNamedFiles)
    state.shape.insert({relation, std::string("version of ") + kFurtherFiles, rest, kFurtherFiles});
}

}  // namespace

void add_loose_files(const std::vector<LooseFile>& files, const std::string& relation, const Config& config,
                     State& state) {
  std::map<std::string, std::uint64_t> counts;
  std::size_t parts = 0;
  std::size_t spots = 0;
  Digest rest;
  std::map<ShapePart, std::uint64_t> versions;
  for (const LooseFile& file : files) {
    if (has_another_role(file.path, config)) continue;
    const std::string name = steady_name(with_bucket_urls(file.path));
    if (!file.is_marker && !file.is_empty && (counts.contains(name) || ++spots <= kMostNamedFiles)) {
      state.blind_spots.insert({name, BlindSpot::Kind::UnreadFile,
                                "It lies in a target, but its name tells no format, and clean runs do not agree on "
                                "its bytes, so it is not compared in full."});
    }
    // Files whose names differ only by chance are told apart by their number.
    const Digest nth = DigestBuilder().add(name).add(++counts[name]).finish();
    if (!file.is_marker && is_accepted(name, config)) continue;
    if (!file.is_marker && !file.is_empty) {
      for (const ShapePart& part : versions_in(file, name, relation)) ++versions[part];
    }
    if (++parts > kMostNamedFiles) {
      rest += nth;
    } else {
      state.shape.insert({relation, (file.is_marker ? "marker file " : "file ") + name, nth});
    }
  }
  if (parts > kMostNamedFiles) state.shape.insert({relation, "set of further files that are not data", rest});
  add_versions(versions, relation, state);
}

}  // namespace rerunproof
