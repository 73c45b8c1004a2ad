#include "engine/exec/worker.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/exec/clock.h"
#include "engine/exec/masked_run.h"
#include "model/error.h"
#include "model/text.h"
#include "sandbox/process/confinement.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

fs::path made(const fs::path& folder) {
  fs::create_directories(folder);
  return folder;
}

// Other users may pass through the scratch folder, since a database server runs as one.
fs::path closed(const fs::path& folder) {
  fs::permissions(made(folder), fs::perms::owner_all);
  return folder;
}

// A shell that only starts one program would hide how that program takes a signal, so it makes way, as bash does.
Command without_idle_shell(Command command) {
  if (!command.is_script) return command;
  const std::string script(trim(command.words.front()));
  const std::string first = script.substr(0, script.find_first_of(" \t"));
  const std::vector<std::string> shell_words = split(
      "! . : { alias cd command echo eval exec exit export printf pwd read set time trap ulimit umask unset wait", ' ');
  const bool is_one_program = !script.empty() && script.find_first_of(";&|()`#\n") == std::string::npos &&
                              first.find_first_of("=<>") == std::string::npos && !first.starts_with('-') &&
                              std::count(shell_words.begin(), shell_words.end(), first) == 0;
  if (is_one_program) command.words.front() = "exec " + script;
  return command;
}

// The addresses are the harness's own, and hold nothing that a shell would read.
std::string with_sources(std::string text, const Config& config, const Launch& launch) {
  for (const SourceSpec& source : config.sources)
    text = replace_all(std::move(text), "{source." + source.name + "}", launch.env.at(source.variable()));
  return text;
}

struct StopFlag : Observer {
  explicit StopFlag(const std::atomic<bool>& flag) : is_set(flag) {}
  bool wants_kill() override { return is_set; }

  const std::atomic<bool>& is_set;
};

}  // namespace

Worker::Worker(const Config& config, const std::shared_ptr<BlockStore>& store, const fs::path& root)
    : config_(config),
      folder_(store, made(root / "world")),
      look_(store, made(closed(root / "look") / "files")),
      targets_(config, closed(root / "targets"), server_context()) {}

void Worker::use(Sandbox sandbox) {
  sandbox_ = std::move(sandbox);
  sandbox_.root = folder_.root();
}

void Worker::enter(const World& world) {
  for (Endpoint* endpoint : targets_.endpoints()) endpoint->abandon();
  folder_.restore(world.tree);
  load_servers(world.servers);
  loaded_.reset();
}

void Worker::load_servers(const std::vector<std::string>& names) {
  if (loaded_ == names) return;
  loaded_.reset();
  for (std::size_t i = 0; i < names.size(); ++i) targets_.servers()[i]->load(names[i]);
  loaded_ = names;
}

Launch Worker::launch_of(Command command, Placeholders values, Door door) const {
  Launch launch{.sandbox = sandbox_, .timeout = config_.timeout, .skips_syncs = true};
  for (const Endpoint* endpoint : targets_.endpoints()) {
    launch.env.merge(endpoint->environment(door));
    launch.known_servers.insert(endpoint->address(door));
  }
  for (const auto& [name, value] : launch.env) {
    if (value.empty()) launch.unset.insert(name);
  }
  values["workspace"] = config_.folder;
  if (const auto dsn = launch.env.find("RERUNPROOF_DSN"); dsn != launch.env.end()) values["dsn"] = dsn->second;
  launch.env.merge(environment_of(values));
  // The config cannot point the pipeline past the harness's own server.
  for (const auto& [name, value] : config_.env)
    launch.env.emplace(name, fill_in(with_sources(value, config_, launch), values));
  for (std::string& word : command.words) word = with_sources(word, config_, launch);
  launch.argv = argv_of(command, values);
  return launch;
}

Launch Worker::launch_of(const Invocation& invocation) const {
  Launch launch = launch_of(without_idle_shell(command_of(config_, invocation.stage)), invocation.values,
                            invocation.stage == Stage::Deliver ? Door::Side : Door::Front);
  if (!invocation.time_zone.empty()) launch.env.emplace("TZ", invocation.time_zone);
  if (invocation.clock_offset != Duration::zero()) {
    launch.preload = moved_clock(invocation.clock_offset);
    for (const auto& [name, value] : launch.preload.variables) launch.env[name] = value;
  }
  return launch;
}

fs::path Worker::look_at(const Tree& target_files) {
  look_.restore(target_files);
  return look_.root().string() + config_.folder;
}

void Worker::run_for_target(const Command& command, const std::map<std::string, std::string>& env,
                            const std::function<void(std::string_view)>& on_stdout) {
  Launch launch = launch_of(command, {}, Door::Side);
  for (const auto& [name, value] : env) launch.env[name] = value;
  launch.on_stdout = on_stdout;
  launch.sandbox.mounted = false;  // It could not be run a second time.
  Observer unwatched;
  const Outcome outcome = supervise_masked(std::move(launch), unwatched, command);
  target_servers_.insert(outcome.servers.begin(), outcome.servers.end());
  if (outcome.status == 0 && !outcome.timed_out) return;
  throw Doubt(fmt::format("a target's command {}: {}",
                          outcome.timed_out ? "timed out" : fmt::format("exited {}", outcome.status),
                          trim(outcome.output)));
}

std::string Worker::serve(const Command& command, const std::atomic<bool>& must_stop) const {
  Launch launch = launch_of(without_idle_shell(command), {}, Door::Side);
  launch.timeout = std::chrono::years(1);
  StopFlag observer(must_stop);
  const Outcome outcome = supervise_masked(std::move(launch), observer, command);
  return fmt::format("exited {}: {}", outcome.status, trim(outcome.output));
}

ServerContext Worker::server_context() {
  return {.run = std::bind_front(&Worker::run_for_target, this),
          .confine =
              [this](int process, const std::string& own_folder) {
                Sandbox sandbox = sandbox_;
                sandbox.passthrough.push_back(own_folder);
                return std::make_shared<Confinement>(process, std::move(sandbox));
              },
          .serve = std::bind_front(&Worker::serve, this),
          .files = folder_.root() / kMirrorFolder};
}

}  // namespace rerunproof
