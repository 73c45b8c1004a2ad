#include "servers/s3/mirror.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "model/buckets.h"
#include "model/error.h"
#include "model/sha256.h"
#include "model/text.h"
#include "model/urls.h"
#include "servers/http/message.h"
#include "support/files.h"

namespace rerunproof::s3 {
namespace {
namespace fs = std::filesystem;

constexpr const char* kHeadersFolder = ".headers";  // No bucket's name starts with a dot.

bool is_a_file(const ObjectName& name) { return !name.second.empty() && !name.second.ends_with('/'); }
std::string path_of(const ObjectName& name) { return name.first + "/" + name.second; }
std::string headers_path_of(const ObjectName& name) { return kHeadersFolder + ("/" + sha256_of(path_of(name))); }

ObjectName name_of(const std::string& path) {
  const std::size_t slash = path.find('/');
  return {path.substr(0, slash), slash == std::string::npos ? "" : path.substr(slash + 1)};
}

bool stays_in_its_folder(const ObjectName& name) {
  const auto leads_away = [](const std::string& part) { return part.empty() || part == "." || part == ".."; };
  return std::ranges::none_of(split(path_of(name), '/'), leads_away) && path_of(name).find('\0') == std::string::npos;
}

std::int64_t time_of(const fs::directory_entry& entry) {
  return std::chrono::nanoseconds(std::chrono::file_clock::to_sys(entry.last_write_time()).time_since_epoch()).count();
}

}  // namespace

Mirror::Mirror(const fs::path& root, std::function<void(const Operation&)> on_change)
    : folder_(root.string() + std::string(kBucketsFolder)), on_change_(std::move(on_change)) {}

std::map<ObjectName, Version> Mirror::list() const {
  std::map<ObjectName, Version> objects;
  if (!fs::is_directory(folder_)) return objects;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    if (!entry.is_regular_file()) continue;
    const std::string below = entry.path().lexically_relative(folder_);
    if (!is_within(below, kHeadersFolder)) {
      Version& version = objects[name_of(below)];
      version.size = entry.file_size();
      version.modified = time_of(entry);
      continue;
    }
    const std::vector<std::string> lines = split(read_file(entry.path()), '\n');
    const ObjectName name = name_of(percent_decoded(lines.at(0)));
    Version& version = objects[name];
    if (!is_a_file(name)) version.modified = time_of(entry);
    for (std::size_t i = 1; i + 1 < lines.size(); i += 2) version.headers[lines[i]] = lines[i + 1];
  }
  return objects;
}

std::string Mirror::read(const ObjectName& name) const {
  return is_a_file(name) ? read_file(folder_ / path_of(name)) : "";
}

void Mirror::put(const ObjectName& name, const std::string& content, const Version& version) {
  if (is_a_file(name)) {
    if (!stays_in_its_folder(name))
      throw Doubt(fmt::format("s3://{}: a key with an empty part, . or .. is not supported", path_of(name)));
    write(path_of(name), content, version.modified);
    if (version.headers.empty()) return erase(headers_path_of(name));
  }
  std::vector<std::string> lines = {percent_encoded(path_of(name))};
  for (const auto& [header, value] : version.headers) lines.insert(lines.end(), {header, value});
  write(headers_path_of(name), join(lines, "\n"), version.modified);
}

void Mirror::remove(const ObjectName& name) {
  if (is_a_file(name) && stays_in_its_folder(name)) erase(path_of(name));
  erase(headers_path_of(name));
}

void Mirror::write(const std::string& below, const std::string& content, std::int64_t modified) {
  const fs::path file = folder_ / below;
  fs::create_directories(folder_.parent_path());
  fs::path first_new = file;
  while (!fs::exists(first_new.parent_path())) first_new = first_new.parent_path();
  if (fs::is_directory(file) || !fs::is_directory(first_new.parent_path()))
    throw Doubt(fmt::format("s3://{}: a key that is also the folder of another key is not supported", below));
  write_file(file, content);
  const std::chrono::sys_time<std::chrono::nanoseconds> time{std::chrono::nanoseconds(modified)};
  fs::last_write_time(file, std::chrono::file_clock::from_sys(time));
  report(Effect::Create, first_new);
}

// A bucket has no empty folders.
void Mirror::erase(const std::string& below) {
  fs::path gone = folder_ / below;
  std::error_code absent;
  if (!fs::is_regular_file(gone, absent)) return;
  fs::remove(gone);
  for (; gone != folder_ && fs::is_empty(gone.parent_path()); gone = gone.parent_path()) fs::remove(gone.parent_path());
  report(Effect::Remove, gone);
}

void Mirror::report(Effect effect, const fs::path& changed) const {
  on_change_({.effect = effect,
              .call = "s3",
              .path = std::string(kBucketsFolder) + changed.string().substr(folder_.string().size())});
}

}  // namespace rerunproof::s3
