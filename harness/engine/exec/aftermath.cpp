#include "engine/exec/aftermath.h"

#include <algorithm>

#include "model/buckets.h"
#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostListed = 20;
constexpr std::uint64_t kLargestNoticeFile = 16 << 20;

bool is_staged(const std::string& below) {
  const std::string path = "/" + lower_case(below);
  const auto holds = [&](const char* part) { return path.find(part) != std::string::npos; };
  return holds("/.") || holds("/tmp") || holds(".tmp") || holds("-tmp") || holds(".temp") || path.ends_with(".part") ||
         path.ends_with(".partial") || path.ends_with(".lock");
}

}  // namespace

Notices notices_in(const Layout& layout, const Config& config, const BlockStore& store, const World& world) {
  Notices notices;
  for (const std::string& place : config.side_effects) {
    const auto add = [&](const std::string& below, const Tree& file) {
      const std::string path = below.empty() ? place : place + "/" + below;
      if (file.kind() != Tree::Kind::File || is_staged(below) || layout.is_scratch(path)) return;
      const std::string content = file.size() <= kLargestNoticeFile ? read_content(store, file) : "";
      if (trim(content).empty() || content.find('\0') != std::string::npos)
        return notices.push_back({place, path, path});
      for (const std::string& line : split(content, '\n')) {
        if (!trim(line).empty())
          notices.push_back({as_webhook_url(place), as_webhook_url(path), std::string(trim(line))});
      }
    };
    const Tree entry = world.tree.at(layout.paths().in_tree(place));
    entry.kind() == Tree::Kind::Folder ? entry.for_each_file(add) : add("", entry);
  }
  std::sort(notices.begin(), notices.end());
  return notices;
}

std::vector<std::string> notices_between(const Layout& layout, const World& before, const World& after) {
  std::vector<std::string> notices;
  if (before.files.others == after.files.others) return notices;
  for_each_difference(before.tree, after.tree, [&](const std::string& in_tree, const Tree& /*was*/, const Tree& entry) {
    const std::string path = layout.paths().name_in_tree(in_tree);
    const bool is_notice = entry.kind() == Tree::Kind::File && !Paths::is_mark(in_tree) &&
                           layout.is_side_effect(path) && !layout.is_scratch(path);
    if (is_notice && notices.size() < kMostListed) notices.push_back(as_webhook_url(path));
  });
  return notices;
}

std::vector<std::string> litter_in(const Layout& layout, const World& faulted, const World& before,
                                   const World& unfaulted) {
  std::vector<std::string> litter;
  for_each_difference(before.tree, faulted.tree,
                      [&](const std::string& in_tree, const Tree& was, const Tree& /*entry*/) {
                        if (was || unfaulted.tree.at(in_tree) || litter.size() == kMostListed) return;
                        const std::string path = layout.paths().name_in_tree(in_tree);
                        // A real file that was only taken over was there before.
                        if (faulted.tree.at(layout.paths().mark_in_tree(path))) return;
                        if (!is_within(path, kWebhooksFolder) && !layout.is_of_a_store(path) &&
                            !layout.is_in_an_attempt(path) && layout.role_of(path) != FileRole::Index) {
                          litter.push_back(with_bucket_urls(path));
                        }
                      });
  return litter;
}

std::vector<std::string> paths_matching(const Layout& layout, const World& world, const std::string& pattern) {
  std::vector<std::string> found = {""};
  for (const std::string& part : split(layout.paths().in_tree(pattern), '/')) {
    std::vector<std::string> below;
    for (const std::string& folder : found) {
      const Tree entry = world.tree.at(folder);
      if (entry.kind() != Tree::Kind::Folder) continue;
      for (const std::string& name : part.find('*') == std::string::npos ? std::vector{part} : entry.names()) {
        if (entry.at(name) && matches_wildcard(part, name))
          below.push_back(folder.empty() ? name : folder + "/" + name);
      }
    }
    found = std::move(below);
  }
  for (std::string& path : found) path = layout.paths().name_in_tree(path);
  return found;
}

std::set<std::string> scratch_read(const Layout& layout, const Config& config, const World& found, const World& left,
                                   const Footprint& footprint) {
  std::set<std::string> read;
  for (const std::string& entry : config.scratch) {
    const std::string root = layout.paths().in_tree(entry);
    for_each_difference(
        layout.start().at(root), found.tree.at(root),
        [&](const std::string& below, const Tree& /*was*/, const Tree& file) {
          const std::string path = below.empty() ? entry : entry + "/" + below;
          const auto asked = [&](Aspect aspect) { return footprint.has(layout.paths().absolute(path), aspect); };
          // Loggers ask for the size of the file that they append to, and cp for that of the file it replaces.
          const bool is_written =
              asked(Aspect::Emptiness) || (asked(Aspect::Overwritten) && left.tree.at(layout.paths().in_tree(path)));
          const bool is_probed = (asked(Aspect::Name) || asked(Aspect::Size)) && !is_written;
          const bool is_read =
              file.kind() == Tree::Kind::Folder ? asked(Aspect::Listing) : asked(Aspect::Content) || is_probed;
          if (file && is_read && !is_bytecode_cache(path)) read.insert(path);
        });
  }
  return read;
}

}  // namespace rerunproof
