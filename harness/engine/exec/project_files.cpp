#include "engine/exec/project_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "engine/exec/layout.h"
#include "engine/exec/paths.h"
#include "engine/exec/project_code.h"
#include "model/error.h"
#include "model/text.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

std::vector<std::string> texts_that_name_paths(const Config& config, const BlockStore& store, const Tree& project) {
  std::vector<std::string> texts = {config.folder};
  for (const Command* command : {&config.setup, &config.deliver, &config.extract, &config.run}) {
    texts.insert(texts.end(), command->words.begin(), command->words.end());
    for (auto& [path, text] : code_named_by(*command, store, project)) texts.push_back(std::move(text));
  }
  for (const auto& [name, value] : config.env) texts.push_back(value);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name = std::string_view(*variable).substr(0, std::string_view(*variable).find('='));
    // A folder for temporary files must stay writable, and so is better left to the private /tmp.
    if (name != "TMPDIR" && name != "TMP" && name != "TEMP" && name != "OLDPWD" && name != "_")
      texts.emplace_back(*variable);
  }
  project.for_each_file([&](const std::string& path, const Tree& file) {
    std::error_code broken;
    if (file.kind() == Tree::Kind::Symlink) texts.push_back(fs::canonical(fs::path(config.folder) / path, broken));
  });
  return texts;
}

// The entries of the real /tmp and /dev/shm that the pipeline needs although it gets private ones: those that hold
// the project, or that its commands, their scripts, its environment or its symbolic links name.
std::vector<std::string> visible_paths(const Config& config, const BlockStore& store, const Tree& project,
                                       const std::string& own) {
  const std::string named = join(texts_that_name_paths(config, store, project), "\n");
  std::vector<std::string> visible;
  for (const char* shared : {"/tmp", "/dev/shm"}) {
    if (named.find(shared + std::string("/")) == std::string::npos) continue;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(shared, unreadable)) {
      const std::string path = entry.path();
      bool is_named = false;
      for (std::size_t at = 0; !is_named && (at = named.find(path, at)) != std::string::npos; at += path.size()) {
        const std::size_t end = at + path.size();
        is_named =
            end == named.size() || std::string_view("/:;,)'\" \t\r\n").find(named[end]) != std::string_view::npos;
      }
      // A lone file is as likely a lock or a log that the pipeline will write, unless it is a program or data.
      const bool is_only_read =
          entry.is_directory(unreadable) ||
          (entry.is_regular_file(unreadable) && ::access(path.c_str(), has_a_data_extension(path) ? R_OK : X_OK) == 0);
      if (is_named && is_only_read && path != config.folder && path != own) visible.push_back(path);
    }
  }
  return visible;
}

class TargetReader {
 public:
  TargetReader(const Config& config, BlockStore& store, const std::vector<std::string>& skipped, ProjectFiles& files)
      : config_(config), store_(store), skipped_(skipped), files_(files) {}

  // A reader follows links, so what they lead to is part of the target.
  void add(const std::string& path) {
    std::error_code absent;
    const std::string real = fs::weakly_canonical(path, absent);
    if (real.empty() || !seen_.insert(real).second) return;
    if (real != config_.folder && (real == "/" || is_within(config_.folder, real)))
      throw UsageError(fmt::format("{}: a target leads to {}, which holds the whole project", path, real));
    const Tree entry =
        is_within(real, config_.folder) ? files_.folder.at(Paths(config_.folder).name(real)) : copy(real);
    entry.for_each_file([&](const std::string& below, const Tree& file) {
      if (file.kind() == Tree::Kind::Symlink) add(real + "/" + below);
    });
  }

 private:
  Tree copy(const std::string& real) {
    std::error_code absent;
    const fs::file_status status = fs::status(real, absent);
    if (fs::is_other(status)) return {};
    files_.sandbox.replaced.push_back(real);
    return files_.outside[real] = fs::exists(status) ? import_tree(store_, real, skipped_) : Tree();
  }

  const Config& config_;
  BlockStore& store_;
  const std::vector<std::string>& skipped_;
  ProjectFiles& files_;
  std::set<std::string> seen_;
};

}  // namespace

ProjectFiles read_project(const Config& config, BlockStore& store, const std::vector<std::string>& target_paths,
                          std::vector<std::string> skipped, const std::string& own) {
  skipped.push_back(own);
  const Paths paths(config.folder);
  ProjectFiles files{.folder = import_tree(store, config.folder, skipped), .sandbox = {.folder = config.folder}};
  for (const std::string& path : config.passthrough) files.sandbox.passthrough.push_back(paths.absolute(path));
  for (const std::string& path : visible_paths(config, store, files.folder, own)) {
    if (fs::is_directory(fs::symlink_status(path))) {
      files.sandbox.visible.push_back(path);
    } else {
      files.outside[path] = fs::is_symlink(path) ? make_link(fs::canonical(path)) : import_tree(store, path);
    }
  }
  TargetReader targets(config, store, skipped, files);
  for (const std::string& path : target_paths) {
    const std::string whole = paths.absolute(path);
    // The reader's copy needs the link itself too.
    if (!is_within(whole, config.folder) && fs::is_symlink(whole)) {
      files.sandbox.replaced.push_back(whole);
      files.outside[whole] = make_link(fs::read_symlink(whole));
    }
    targets.add(whole);
  }
  return files;
}

}  // namespace rerunproof
