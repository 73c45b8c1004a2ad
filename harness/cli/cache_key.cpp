#include "cli/cache_key.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/console.h"
#include "config/document_defaults.h"
#include "engine/exec/clock.h"
#include "engine/exec/paths.h"
#include "engine/exec/route_table.h"
#include "model/sha256.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "sandbox/process/standard_input.h"
#include "servers/kind.h"
#include "support/helpers.h"
#include "support/secrets.h"
#include "support/settings_files.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr const char* kPassingVariables =
    "GITHUB_* RUNNER_* ACTIONS_* CI_* GITLAB_* BUILDKITE_* CIRCLE_* JENKINS_* HUDSON_* BUILD_NUMBER BUILD_ID BUILD_TAG "
    "BUILD_URL BUILD_DISPLAY_NAME RUN_*_URL RUN_DISPLAY_URL EXECUTOR_NUMBER NODE_NAME GIT_COMMIT GIT_PREVIOUS_* "
    "ImageVersion HOSTNAME INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID XDG_SESSION_ID SSH_CLIENT SSH_CONNECTION "
    "SSH_TTY TERM_SESSION_ID TMUX_PANE WINDOWID OLDPWD SHLVL _";
constexpr const char* kSteadyVariables =
    "GITHUB_ACTIONS GITHUB_WORKSPACE RUNNER_OS RUNNER_ARCH RUNNER_TEMP RUNNER_TOOL_CACHE GITLAB_CI CI_PROJECT_DIR";

// Beside a server's own program, the ones that make, serve or fill its data.
constexpr const char* kServerTools = "postgres psql mariadb-install-db ../bin/mariadb-install-db";

bool is_among(const char* patterns, const std::string& name) {
  return std::ranges::any_of(split(patterns, ' '), [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

std::vector<std::string> texts_of(const Project& project) {
  return project.source.command.empty() ? config_texts(project.config.file) : project.source.command;
}

std::set<std::string> words_in(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  const std::vector<std::string> words = split(text, ' ');
  return {words.begin(), words.end()};
}

std::string machine_facts() {
  utsname machine = {};
  ::uname(&machine);
  const mode_t mask = ::umask(0);
  ::umask(mask);
  std::string facts = fmt::format("{} {} {} {} {} {} {}", machine.machine, machine.release, ::geteuid(), ::getegid(),
                                  mask, is_input_offered(), machine_abilities().moves_clock);
  for (const ServerKind* kind : all_server_kinds()) {
    if (kind->find != nullptr) facts += "\n" + kind->find().value_or("").string();
  }
  return facts;
}

// They include the dynamic loader, which the kernel reads for every program, unseen.
std::vector<std::string> own_program_files() {
  std::vector<std::string> files = {own_program()};
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  ::dl_iterate_phdr(add, &files);
  return files;
}

std::vector<std::string> duckdb_files() {
  const std::string named(environment("RERUNPROOF_LIBDUCKDB"));
  std::vector<std::string> files = {helper_path("rerunproof-duckdb")};
  if (named.find('/') != std::string::npos) return {files.front(), fs::absolute(named)};
  utsname machine = {};
  ::uname(&machine);
  const std::string folders = fmt::format("{}:/usr/local/lib:/usr/lib:/usr/lib64:/usr/lib/{}-linux-gnu",
                                          environment("LD_LIBRARY_PATH"), machine.machine);
  for (const std::string& folder : split(folders, ':'))
    files.push_back(fs::current_path() / folder / (named.empty() ? "libduckdb.so" : named));
  files.emplace_back("/etc/ld.so.cache");
  return files;
}

std::vector<std::string> server_files(const Config& config) {
  std::vector<std::string> files;
  for (const ServerKind* kind : all_server_kinds()) {
    const bool is_used = uses_server(config, kind->name);
    const std::optional<fs::path> program = is_used && kind->find != nullptr ? kind->find() : std::nullopt;
    if (!program) continue;
    files.push_back(*program);
    for (const std::string& tool : split(kServerTools, ' ')) files.push_back(program->parent_path() / tool);
  }
  return files;
}

// The launcher looks for a command's first program before the trace begins.
void add_places_on_path(QuestionLog& log, const Command& command, const Config& config) {
  if (!command || command.is_script || command.words.front().find('/') != std::string::npos) return;
  const std::string path = config.env.contains("PATH") ? config.env.at("PATH") : std::string(environment("PATH"));
  for (const std::string& folder : split(replace_all(path, "{workspace}", config.folder), ':'))
    log.add((fs::path(config.folder) / folder / command.words.front()).lexically_normal(), Aspect::Content);
}

// The folders of a path before its first wildcard or placeholder.
std::string before_any_pattern(const std::string& path) {
  const std::size_t pattern = path.find_first_of("*?[{");
  if (pattern == std::string::npos) return path;
  const std::size_t slash = path.rfind('/', pattern);
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

// What the harness reads as data, whether or not a run does. No trace shows what is read under `passthrough`.
std::vector<std::string> data_paths(const Config& config) {
  std::vector<std::string> paths = config.side_effects;
  paths.insert(paths.end(), config.passthrough.begin(), config.passthrough.end());
  if (config.extract && before_any_pattern(config.raw) != ".") paths.push_back(before_any_pattern(config.raw));
  for (const BatchSpec& batch : config.batches) {
    if (!batch.input.empty()) paths.push_back(batch.input);
  }
  std::vector<TargetSpec> stores = config.targets;
  if (config.cut && !config.cut->file.empty()) paths.push_back(config.cut->file);
  if (config.cut && !config.cut->database_kind.empty())
    stores.push_back({config.cut->database_kind, config.cut->database});
  for (const TargetSpec& target : stores) {
    for (const std::string& path : disk_paths(target)) {
      paths.insert(paths.end(), {path, before_any_pattern(path)});
      for (const std::string& suffix : kind_of(target).companions) paths.push_back(path + suffix);
      std::error_code absent;
      if (kind_of(target).names_files_anywhere && fs::exists(fs::path(config.folder) / path, absent))
        paths.emplace_back(".");
    }
  }
  return paths;
}

bool copies_a_real_server(const std::string& kind, const std::string& location, const ServerOptions& server) {
  const ServerKind* known = find_server_kind(kind);
  const bool is_database = known != nullptr && known->make_database != nullptr;
  return !server.copy.empty() || (is_database && !location.empty() && location != kThrowaway);
}

}  // namespace

HiddenVariables::HiddenVariables(const Project& project) {
  const std::set<std::string> named = words_in(join(texts_of(project), " "));
  for (const auto& [name, value] : own_variables()) {
    if (!is_among(kPassingVariables, name) || is_among(kSteadyVariables, name)) continue;
    if (named.contains(name) && name != "_") continue;
    hidden_[name] = value;
    ::unsetenv(name.c_str());
  }
}

HiddenVariables::~HiddenVariables() {
  for (const auto& [name, value] : hidden_) ::setenv(name.c_str(), value.c_str(), 1);
}

std::string cache_key_of(const Project& project, const ProofOptions& options, bool is_redacted) {
  Sha256 key;
  const auto add = [&](const std::vector<std::string>& parts) {
    key.add(fmt::format("{};", parts.size()));
    for (const std::string& part : parts) key.add(fmt::format("{}:", part.size())).add(part);
  };
  const CaseProject& source = project.source;
  add({RERUNPROOF_VERSION, own_program(), machine_facts(), source.path, project.config.folder});
  for (const auto& list :
       {texts_of(project), source.targets, source.ignore, options.only, options.skip, options.require})
    add(list);
  add({fmt::format("{} {} {} {} {}/{} {} {}", options.plan.seed, options.plan.cases, options.light_cases,
                   options.plan.exhaustive, options.shard.index, options.shard.count, project.config.strict,
                   is_redacted)});
  for (const auto& [name, value] : own_variables()) {
    if (name != "PWD" && name != "TMPDIR") add({name, value});  // Each run gets its own.
  }
  // A {secret.NAME} may be filled from there.
  for (const auto& [name, value] : dotenv_variables(project.config.folder)) add({".env", name, value});
  return key.finish();
}

void add_untraced_reads(QuestionLog& log, const Config& config) {
  for (const std::string& path : data_paths(config)) log.add(Paths(config.folder).absolute(path), Aspect::Subtree);
  for (const Command* command :
       {&config.setup, &config.deliver, &config.extract, &config.run, &config.previous, &config.rebuild})
    add_places_on_path(log, *command, config);
  for (const SourceSpec& source : config.sources) add_places_on_path(log, source.command, config);
  for (const TargetSpec& target : config.targets) {
    for (const auto& [relation, command] : target.relations) add_places_on_path(log, command, config);
  }
  for (const auto& files : {own_program_files(), server_files(config), duckdb_files()}) {
    for (const std::string& file : files) log.add(file, Aspect::Content);
  }
}

std::string why_never_kept(const Config& config) {
  const auto copies_one = [](const auto& each) { return copies_a_real_server(each.kind, each.location, each.server); };
  if (std::ranges::any_of(config.targets, copies_one) || std::ranges::any_of(config.sources, copies_one))
    return "it starts from a copy of a real server";
  // Even a connection that failed was answered by the real world.
  if (RouteTable(config, false).allows_any())
    return "the config lets the pipeline or a target's commands reach a real server";
  return "";
}

}  // namespace rerunproof::cli
