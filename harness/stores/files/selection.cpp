#include "stores/files/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "model/text.h"
#include "stores/files/names.h"
#include "stores/formats/text_input.h"
#include "stores/store.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kDeepestFolder = 32;

// A partition's column may start with an underscore.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

}  // namespace

FileFormat format_by_name(const std::string& name) {
  static const std::map<std::string, FileFormat> formats = {
      {".csv", FileFormat::Csv},    {".tsv", FileFormat::Csv},     {".json", FileFormat::Json},
      {".jsonl", FileFormat::Json}, {".ndjson", FileFormat::Json}, {".parquet", FileFormat::Parquet}};
  const std::string plain = without_compression(lower_case(name.substr(name.rfind('/') + 1)));
  const std::size_t dot = plain.rfind('.');
  const auto format = dot == 0 || dot == std::string::npos ? formats.end() : formats.find(plain.substr(dot));
  return format == formats.end() ? FileFormat::Unknown : format->second;
}

FileSelection::FileSelection(const std::string& location) {
  fs::path base;
  for (const fs::path& part : fs::path(location)) {
    if (pattern_.empty() && part.string().find_first_of("*?[") == std::string::npos) {
      base /= part;
    } else {
      pattern_.push_back(part.string());
    }
  }
  base_ = base.empty() ? "." : base.string();
}

bool FileSelection::selects(const std::string& path) const {
  if (path == base_) return pattern_.empty();
  if (base_ != "." && !is_within(path, base_)) return false;
  return matches(split(base_ == "." ? path : path.substr(base_.size() + 1), '/'), 0, 0, Sought::Data);
}

// For a folder, whether something in it could match.
bool FileSelection::matches(const Names& path, std::size_t at, std::size_t pattern_at, Sought sought) const {
  if (at == path.size()) return sought == Sought::Folder || pattern_at == pattern_.size();
  if (pattern_at == pattern_.size()) {
    return std::none_of(path.begin() + static_cast<std::ptrdiff_t>(at), path.end(), is_hidden) &&
           (sought != Sought::Data || format_by_name(path.back()) != FileFormat::Unknown);
  }
  const std::string& part = pattern_[pattern_at];
  if (part == "**") {
    return matches(path, at, pattern_at + 1, sought) ||
           (!is_hidden(path[at]) && matches(path, at + 1, pattern_at, sought));
  }
  if (is_hidden(path[at]) && !is_hidden(part)) return false;
  return (part == path[at] || ::fnmatch(part.c_str(), path[at].c_str(), 0) == 0) &&
         matches(path, at + 1, pattern_at + 1, sought);
}

bool FileSelection::may_list(const std::string& path) const {
  const std::string name = path.substr(path.rfind('/') + 1);
  return !is_hidden(name) || selects(path) || is_marker(name);
}

FileSelection::Listing FileSelection::list(const fs::path& root) const {
  const fs::path base = root / base_;
  if (fs::is_regular_file(base)) return {.data = pattern_.empty() ? Names{""} : Names{}};
  if (fs::is_symlink(base) && !fs::exists(base))
    throw Unreadable("it is a symbolic link that leads nowhere, or out of the target");
  Names path;
  Listing found;
  if (fs::is_directory(base)) walk(base, path, found);
  for (Names* paths : {&found.data, &found.markers, &found.others}) std::ranges::sort(*paths);
  return found;
}

void FileSelection::walk(const fs::path& folder, Names& path, Listing& found) const {
  throw_if_cancelled();
  if (path.size() > kDeepestFolder)
    throw Doubt(base_ + ": its folders are nested more than 32 deep, or link in a loop");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string& whole = entry.path().native();
    path.push_back(whole.substr(whole.rfind('/') + 1));
    std::error_code unreachable;
    // The listing has told which entries are files, and most are.
    const fs::file_status status =
        entry.is_regular_file(unreachable) ? fs::file_status(fs::file_type::regular) : entry.status(unreachable);
    if (matches(path, 0, 0, fs::is_directory(status) ? Sought::Folder : Sought::Data)) {
      if (fs::is_directory(status)) {
        walk(entry.path(), path, found);
      } else if (fs::is_regular_file(status)) {
        found.data.push_back(join(path, "/"));
      } else {
        throw Unreadable(join(path, "/") + ": it is not a file, or is a link that leads nowhere or out of the target");
      }
    } else if (fs::is_regular_file(status) && is_hidden(path.back())) {
      if (is_marker(path.back())) found.markers.push_back(join(path, "/"));
    } else if (fs::is_regular_file(status) && matches(path, 0, 0, Sought::AnyFile)) {
      found.others.push_back(join(path, "/"));
    }
    path.pop_back();
  }
}

}  // namespace rerunproof
