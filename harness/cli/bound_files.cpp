#include "cli/bound_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "config/paths.h"
#include "model/error.h"
#include "model/sha256.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "reports/safe_text.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostFiles = 20'000;

using Named = std::map<std::string, fs::path>;

void add_tree(Named& files, const std::string& name, const Config& config) {
  const fs::path top = fs::path(config.folder) / name;
  if (!fs::is_directory(top)) return void(files.emplace(name, top));
  for (const auto& entry : fs::recursive_directory_iterator(top, fs::directory_options::follow_directory_symlink)) {
    const fs::path below = entry.path().lexically_relative(top);
    // Python writes its caches as it runs, and each machine has its own.
    if (!entry.is_regular_file() || below.string().find("__pycache__/") != std::string::npos) continue;
    files.emplace((name / below).lexically_normal(), entry.path());
    if (files.size() > kMostFiles) {
      throw UsageError(fmt::format("{}: certify.files holds more than the limit of {} files", config.file, kMostFiles));
    }
  }
}

fs::path find_on_path(const std::string& program, const Config& config) {
  const char* inherited = std::getenv("PATH");
  const std::string path = config.env.contains("PATH") ? config.env.at("PATH") : inherited != nullptr ? inherited : "";
  for (const std::string& folder : split(path, ':')) {
    const fs::path file = fs::path(config.folder) / folder / program;
    if (::access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file)) return file;
  }
  throw UsageError(fmt::format("{}: certify.programs: {} is not on PATH", config.file, printable(program)));
}

bool holds_data(const std::string& name, const Config& config) {
  return std::ranges::any_of(config.targets, [&](const TargetSpec& target) {
    return std::ranges::any_of(disk_paths(target), [&](const std::string& path) { return is_within(name, path); });
  });
}

// So that a config cannot certify one script while it runs another.
void add_named_files(Named& files, const Command& command, const Config& config) {
  std::string words = join(command.words, "\n");
  if (command.is_script)
    std::ranges::replace_if(
        words, [](char letter) { return std::string_view(" \t'\";&|<>()").find(letter) != std::string_view::npos; },
        '\n');
  for (const std::string& word : split(words, '\n')) {
    const std::string name = fs::path(word).lexically_normal();
    std::error_code unnameable;
    if (name.starts_with('/') || is_within(name, "..") || holds_data(name, config)) continue;
    if (fs::is_regular_file(fs::path(config.folder) / name, unnameable)) add_tree(files, name, config);
  }
}

bool is_a_result(const std::string& name, const Config& config) {
  const auto is_in_target = [&](const TargetSpec& target) {
    const auto is_companion = [&](const std::string& suffix) { return name == target.location + suffix; };
    return is_on_disk(target) && (covers(target.location, name, config.folder) ||
                                  std::ranges::any_of(kind_of(target).companions, is_companion) ||
                                  std::ranges::any_of(kind_of(target).transients, is_companion));
  };
  return std::ranges::any_of(config.targets, is_in_target) ||
         std::ranges::any_of(config.side_effects, [&](const std::string& entry) { return is_within(name, entry); });
}

// Finds the files of a folder that a footprint holds, which has only the hashes of their real paths.
class ReadFileSearch {
 public:
  ReadFileSearch(const Footprint& footprint, const Config& config) : footprint_(footprint), config_(config) {}

  Named found() && {
    search(config_.folder, "");
    return std::move(found_);
  }

 private:
  bool was_read(const fs::path& real) const {
    // Python only asks for the size and time of a module whose cached bytecode it runs.
    return footprint_.has(real.native(), Aspect::Content) ||
           (real.extension() == ".py" && footprint_.has(real.native(), Aspect::Size));
  }

  void search(const fs::path& folder, const fs::path& below) {
    if (!open_.insert(folder).second) return;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      const fs::path name = below / entry.path().filename();
      if (name.filename() == "__pycache__" || is_a_result(name, config_)) continue;
      if (name.native().starts_with("raw/batch_id=")) continue;  // The runs read the harness's attempts there.
      // A link counts only if a run went through it, or it would bind whatever it happens to point at.
      const bool is_link = entry.is_symlink(unreadable);
      if (is_link && !footprint_.has(entry.path().native(), Aspect::Name)) continue;
      const fs::path real = is_link ? fs::canonical(entry.path(), unreadable) : entry.path();
      if (entry.is_regular_file(unreadable) && was_read(real)) found_.emplace(name, real);
      const bool is_inside = is_within(real.native(), config_.folder);
      if (entry.is_directory(unreadable) && (is_inside || footprint_.has(real.native(), Aspect::Name)))
        search(real, name);
    }
    open_.erase(folder);
  }

  const Footprint& footprint_;
  const Config& config_;
  std::set<fs::path> open_;  // Against links that form a loop.
  Named found_;
};

bool lists_file(const std::vector<FileDigest>& files, const std::string& name) {
  return std::ranges::binary_search(files, name, {}, &FileDigest::name);
}

std::vector<FileDigest> with_digests_of(const Named& more, std::vector<FileDigest> files) {
  for (const auto& [name, file] : more) files.push_back({name, digest_file(file).sha256});
  std::ranges::sort(files, {}, &FileDigest::name);
  return files;
}

}  // namespace

FileDigest digest_file(const fs::path& file) {
  const auto refuse = [&](const std::string& cause) { throw UsageError(file.string() + ": cannot read: " + cause); };
  const Descriptor input(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!input) refuse(std::generic_category().message(errno));
  if (!fs::is_regular_file(file)) refuse("not a regular file");
  Sha256 hash;
  std::string buffer(std::size_t{1} << 16, '\0');
  for (ssize_t count = 0; (count = ::read(input.get(), buffer.data(), buffer.size())) != 0;) {
    if (count < 0) refuse(std::generic_category().message(errno));
    hash.add({buffer.data(), static_cast<std::size_t>(count)});
  }
  return {file.filename(), hash.finish()};
}

std::vector<FileDigest> digest_publisher(const Config& config) {
  Named files;
  for (const std::string& name : config.certify->files) add_tree(files, name, config);
  for (const std::string& name : config.certify->programs) files.emplace("PATH:" + name, find_on_path(name, config));
  add_named_files(files, config.setup, config);
  add_named_files(files, config.run, config);
  if (files.empty()) throw UsageError(config.file + ": certify.files holds no file");
  return with_digests_of(files, {});
}

std::vector<FileDigest> with_files_read(std::vector<FileDigest> listed, const Footprint& footprint,
                                        const Config& config, fs::file_time_type started) {
  Named files = ReadFileSearch(footprint, config).found();
  // These run unwatched, and decide what the harness sees.
  for (const TargetSpec& target : config.targets) {
    for (const auto& [relation, command] : target.relations) add_named_files(files, command, config);
  }
  std::erase_if(files, [&](const auto& file) { return lists_file(listed, file.first); });
  if (files.size() > kMostFiles)
    throw Doubt(fmt::format("the publisher reads more than the limit of {} files in its folder", kMostFiles));
  const fs::file_time_type now = fs::file_time_type::clock::now();
  for (const auto& [name, file] : files) {
    if (const fs::file_time_type changed = fs::last_write_time(file); changed > started && changed <= now)
      throw Doubt(printable(name) + " changed during the run, so nothing is certified");
  }
  return with_digests_of(files, std::move(listed));
}

std::vector<FileDigest> digest_as_certified(const std::vector<FileDigest>& certified, const Config& config) {
  std::vector<FileDigest> listed = digest_publisher(config);
  Named others;
  for (const FileDigest& file : certified) {
    const fs::path name = fs::path(file.name).lexically_normal();
    const fs::path path = fs::path(config.folder) / name;
    std::error_code unnameable;
    if (name.is_absolute() || is_within(name.native(), "..") || lists_file(listed, file.name)) continue;
    if (fs::is_regular_file(path, unnameable)) others.emplace(file.name, path);
  }
  return with_digests_of(others, std::move(listed));
}

std::vector<std::string> changes_between(const std::vector<FileDigest>& certified,
                                         const std::vector<FileDigest>& found) {
  std::map<std::string, std::string> left;
  for (const FileDigest& file : found) left[file.name] = file.sha256;
  std::vector<std::string> changes;
  for (const FileDigest& file : certified) {
    const auto same_name = left.extract(file.name);
    if (same_name && same_name.mapped() == file.sha256) continue;
    changes.push_back(printable(file.name) + (same_name ? " is not the file that was certified" : " is missing"));
  }
  for (const auto& [name, sha256] : left) changes.push_back(printable(name) + " is not in the certificate");
  return changes;
}

}  // namespace rerunproof::cli
