#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/exec/invocation.h"
#include "engine/exec/routes.h"
#include "engine/exec/world.h"
#include "engine/targets/target_set.h"
#include "model/scenario.h"
#include "sandbox/process/supervisor.h"
#include "sandbox/workspace/folder.h"

namespace rerunproof {

// One worker's own workspace, servers and place to look at data. For one thread at a time.
class Worker {
 public:
  Worker(RouteTable& table, RunNotes& notes, const std::shared_ptr<BlockStore>& store,
         const std::filesystem::path& root);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Before the first launch. The sandbox's root is the worker's own.
  void use(Sandbox sandbox);
  void stop_mounting() { sandbox_.mounted = false; }

  Folder& folder() { return folder_; }
  TargetSet& targets() { return targets_; }
  const TargetSet& targets() const { return targets_; }
  const Sandbox& sandbox() const { return sandbox_; }
  // Where the harness finds the pipeline's working folder.
  std::string workspace() const { return sandbox_.mirror_of(config_.folder); }
  Routes& routes() { return routes_; }

  // Before any snapshot: tries a `command` target's own commands on private files, to learn what its store is. Throws
  // UsageError if another run is using that.
  void claim_stores(const Tree& start);

  // Puts the folder and the servers into a world's state, for a run that may change them.
  void enter(const World& world);
  void load_servers(const std::vector<std::string>& names);
  // The servers now hold what these names would load.
  void servers_hold(std::vector<std::string> names) { loaded_ = std::move(names); }

  Launch launch_of(const Invocation& invocation);

  // A throwaway copy of the targets' files, for TargetSet to read. Gives its working folder.
  std::filesystem::path look_at(const Tree& target_files);

 private:
  Variables environment() const;
  Launch launch_of(Command command, Placeholders values, Routes::Role role);
  void run_for_target(const Command& command, const Variables& env, ServerContext::Files files,
                      const std::function<void(std::string_view)>& on_stdout);
  std::string serve(const Command& command, const std::atomic<bool>& must_stop);
  ServerContext server_context();
  std::optional<Digest> content_in_look(const std::string& file) const;

  const Config& config_;
  RouteTable& table_;
  RunNotes& notes_;
  Folder folder_;
  Folder look_;
  Tree looked_at_;
  Sandbox sandbox_;
  TargetSet targets_;
  Routes routes_;
  std::optional<std::vector<std::string>> loaded_;
};

}  // namespace rerunproof
