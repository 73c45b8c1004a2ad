#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/exec/executor.h"
#include "engine/exec/points.h"
#include "engine/exec/worker.h"
#include "sandbox/workspace/disk_model.h"

namespace rerunproof {

// Follows a run's writes, to know what a kill or a power cut would leave at each point without causing one.
class Recorder {
 public:
  // The worker must have entered `start`.
  Recorder(const Layout& layout, Worker& worker, const World& start, Stage stage, Recording recording);

  void before(const Operation& operation, bool by_first_process);
  void after(const Operation& operation);
  void taken(const std::string& path);
  void finish() { read_mapped_files(); }

  // Takes the world that the run really left. If the recording is to be trusted, it tells that world what its stores
  // recover to. If not, it gives the reason, where that makes kills real.
  std::string verify(World& end);

  // What the stores recovered to before the run, unless the fault is a power cut.
  const std::optional<Digest>& start_key() const { return start_key_; }

  Sweep take_sweep() { return std::move(sweep_); }

 private:
  void follow(const Operation& in_tree);
  void follow_mappings(const Operation& in_tree);
  void read_mapped_files();
  void read_servers(bool is_last);
  // What the fault would leave now.
  const WorldPtr& world_now();

  const Layout& layout_;
  Folder& folder_;
  const World& start_;
  PointNamer namer_;
  std::unique_ptr<CrashView> view_;
  std::optional<DiskModel> disk_;
  PowerLoss loss_ = PowerLoss::Everything;

  const std::vector<Server*>& servers_;
  const Recording recording_;
  std::optional<std::vector<std::string>> committed_;  // As World::servers. Nothing once a server could not tell.
  std::size_t server_states_ = 0;

  Tree tree_;
  TimeMarks time_marks_;
  std::set<std::string> mapped_;  // By their paths in the tree. No call shows a store, so each point reads them anew.
  std::string mapped_store_;
  std::optional<Digest> start_key_;
  std::optional<Digest> key_;  // Until a store is touched.
  WorldPtr world_;
  bool changed_ = true;  // Since `world_`.
  Operation previous_;
  Sweep sweep_;
};

}  // namespace rerunproof
