#include "engine/exec/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/exec/clock.h"
#include "engine/exec/layout.h"
#include "engine/exec/masked_run.h"
#include "engine/exec/trust.h"
#include "model/error.h"
#include "model/text.h"
#include "sandbox/process/confinement.h"
#include "sandbox/process/standard_input.h"
#include "sandbox/workspace/content_digest.h"
#include "support/cancellation.h"
#include "support/secrets.h"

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

// A client would otherwise ask a proxy that the environment names to connect to the harness's own servers.
Variables past_any_proxy(const std::vector<Served>& served) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (std::ranges::none_of(
          std::array{"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}, is_set))
    return {};
  std::string hosts = "127.0.0.1";
  for (const Served& each : served) {
    if (each.kind->make_endpoint != nullptr && each.takes_any) return {{"no_proxy", "*"}, {"NO_PROXY", "*"}};
    for (const std::string& address : each.addresses) hosts += "," + address.substr(0, address.rfind(':'));
  }
  if (const char* given = std::getenv(is_set("no_proxy") ? "no_proxy" : "NO_PROXY")) hosts += std::string(",") + given;
  return {{"no_proxy", hosts}, {"NO_PROXY", hosts}};
}

struct StopFlag : Observer {
  explicit StopFlag(const std::atomic<bool>& flag) : is_set(flag) {}
  bool wants_kill() override { return is_set; }

  const std::atomic<bool>& is_set;
};

}  // namespace

Worker::Worker(RouteTable& table, RunNotes& notes, const std::shared_ptr<BlockStore>& store, const fs::path& root)
    : config_(table.config()),
      table_(table),
      notes_(notes),
      folder_(store, made(root / "world")),
      look_(store, made(closed(root / "look") / "files")),
      targets_(config_, closed(root / "targets"), server_context(), std::bind_front(&Worker::content_in_look, this)),
      routes_(table, notes, targets_) {}

Worker::~Worker() {
  try {
    const Uninterrupted even_after_ctrl_c;
    routes_.abandon();
  } catch (const Doubt& error) {
    fmt::print(stderr, "rerunproof: {}\n", error.what());
  }
}

void Worker::use(Sandbox sandbox) {
  sandbox_ = std::move(sandbox);
  sandbox_.root = folder_.root();
}

void Worker::claim_stores(const Tree& start) {
  for (const TargetSpec& target : config_.targets) {
    if (!target.restore) continue;
    folder_.restore(start);
    const std::string snapshot = "rerunproof_" + random_hex(4);
    for (const Command* command : {&target.snapshot, &target.restore}) {
      Launch trial = launch_of(*command, {}, Routes::Role::StoreTrial);
      trial.env["RERUNPROOF_SNAPSHOT"] = snapshot;
      trial.sandbox.mounted = false;
      trial.sandbox.passthrough.clear();
      Observer unwatched;
      for (const std::string& path : supervise(trial, unwatched).touched) {
        const bool is_real = path.starts_with('/') && Overlay(sandbox_).zone_of(path) != Zone::Private;
        if (is_real && !is_bytecode_cache(path)) table_.claim(path);
      }
    }
  }
}

void Worker::enter(const World& world) {
  routes_.abandon();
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

Variables Worker::environment() const {
  Variables variables;
  if (targets_.needs_trust()) variables = trust_variables(table_.allows_any());
  for (const Endpoint* endpoint : targets_.endpoints()) variables.merge(endpoint->environment());
  if (!targets_.served().empty()) variables.merge(past_any_proxy(targets_.served()));
  return variables;
}

Launch Worker::launch_of(Command command, Placeholders values, Routes::Role role) {
  Launch launch{.env = environment(),
                .sandbox = sandbox_,
                .network = routes_.network_for(role),
                .timeout = config_.timeout,
                .skips_syncs = true};
  if (table_.is_distrusted()) launch.substitute = trust_file_in_place_of;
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

Launch Worker::launch_of(const Invocation& invocation) {
  Launch launch = launch_of(without_idle_shell(command_of(config_, invocation.stage)), invocation.values,
                            invocation.stage == Stage::Deliver ? Routes::Role::Aside : Routes::Role::Pipeline);
  launch.withholds_input = is_input_offered();
  if (!invocation.time_zone.empty()) launch.env.emplace("TZ", invocation.time_zone);
  if (invocation.clock_offset != Duration::zero()) {
    launch.preload = moved_clock(invocation.clock_offset);
    for (const auto& [name, value] : launch.preload.variables) launch.env[name] = value;
  }
  return launch;
}

fs::path Worker::look_at(const Tree& target_files) {
  // A database may recover in its copy. Data files are only read, so theirs needs no scan.
  const auto is_only_read = [](const TargetSpec& target) { return target.kind == "files"; };
  if (std::exchange(looked_at_, {}) && std::ranges::all_of(config_.targets, is_only_read)) look_.capture({});
  look_.restore(target_files);
  looked_at_ = target_files;
  return look_.root().string() + config_.folder;
}

std::optional<Digest> Worker::content_in_look(const std::string& file) const {
  const std::string& root = look_.root().native();
  Tree entry;
  if (is_within(file, root)) {
    const std::string_view below = std::string_view(file).substr(root.size() + 1);
    const bool has_dots = below.find("./") != std::string_view::npos;
    entry = has_dots ? looked_at_.at(fs::path(below).lexically_normal().native()) : looked_at_.at(below);
  }
  // A link to a real file leads out of the tree.
  return entry.kind() == Tree::Kind::File ? content_digest(entry) : content_digest(file);
}

void Worker::run_for_target(const Command& command, const Variables& env, ServerContext::Files files,
                            const std::function<void(std::string_view)>& on_stdout) {
  const auto has_restore = [](const TargetSpec& target) { return static_cast<bool>(target.restore); };
  Launch launch = launch_of(
      command, {}, std::ranges::any_of(config_.targets, has_restore) ? Routes::Role::Store : Routes::Role::Aside);
  launch.sandbox.outside_is_real = files == ServerContext::Files::Real;
  for (const auto& [name, value] : env) launch.env[name] = value;
  launch.on_stdout = on_stdout;
  launch.sandbox.mounted = false;  // It could not be run a second time.
  Observer unwatched;
  const Outcome outcome = supervise_masked(std::move(launch), unwatched, command);
  if (outcome.status == 0 && !outcome.timed_out) return;
  throw Doubt(fmt::format("a target's command {}: {}",
                          outcome.timed_out ? "timed out" : fmt::format("exited {}", outcome.status),
                          trim(outcome.output)));
}

std::string Worker::serve(const Command& command, const std::atomic<bool>& must_stop) {
  Launch launch = launch_of(without_idle_shell(command), {}, Routes::Role::Aside);
  launch.timeout = std::chrono::years(1);
  StopFlag observer(must_stop);
  const Outcome outcome = supervise_masked(std::move(launch), observer, command);
  return fmt::format("exited {}: {}", outcome.status, trim(outcome.output));
}

ServerContext Worker::server_context() {
  std::vector<std::string> passthrough;
  for (const std::string& path : config_.passthrough) passthrough.push_back(Paths(config_.folder).absolute(path));
  std::optional<Instant> earliest;
  for (const auto& batch : config_.batches) {
    if (batch.at && (!earliest || batch.at < earliest)) earliest = batch.at;
  }
  return {.run = std::bind_front(&Worker::run_for_target, this),
          .confine = [this](int process, const std::string& own_folder) -> std::shared_ptr<void> {
            Sandbox sandbox = sandbox_;
            sandbox.passthrough.push_back(own_folder);
            try {
              return std::make_shared<Confinement>(process, std::move(sandbox),
                                                   routes_.network_for(Routes::Role::Aside));
            } catch (const Doubt&) {
              return nullptr;  // As in a container, where root may not trace another user.
            }
          },
          .serve = std::bind_front(&Worker::serve, this),
          .remark = std::bind_front(&RunNotes::remark, &notes_),
          .lacks_table = std::bind_front(&RunNotes::add_missing_table, &notes_),
          .files = folder_.root() / kMirrorFolder,
          .passthrough = passthrough,
          .earliest_clock = earliest};
}

}  // namespace rerunproof
