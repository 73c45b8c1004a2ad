#pragma once

#include <memory>
#include <optional>

#include "exec/points.h"
#include "exec/worker.h"
#include "workspace/disk_model.h"

namespace rerunproof {

// Follows a run's writes, to know what a kill or a power cut would leave at each point without causing one.
class Recorder {
 public:
  // The worker must have entered `start`. With a `loss`, the fault is a power cut.
  Recorder(const Layout& layout, Worker& worker, const World& start, Stage stage, std::optional<PowerLoss> loss);

  void before(const Operation& operation, bool by_first_process);
  void after(const Operation& operation);
  void taken(const std::string& path);

  // Takes the world that the run really left. Gives the reason why the recording is not to be trusted, if there is one,
  // and otherwise tells that world what its stores recover to.
  std::string verify(World& end, const Outcome& outcome);

  // What the stores recovered to before the run, unless the fault is a power cut.
  const std::optional<Digest>& start_key() const { return start_key_; }

  Sweep take_sweep() { return std::move(sweep_); }

 private:
  // What a kill would leave now.
  const World& killed_world();
  void add_killed_world();
  void add_unpowered_world();

  const Layout& layout_;
  Folder& folder_;
  PointNamer namer_;
  std::unique_ptr<CrashView> view_;
  std::optional<DiskModel> disk_;
  DiskModel::Loss loss_ = DiskModel::Loss::Everything;

  World start_;  // With the time marks that calls have set so far.
  Tree tree_;
  std::optional<Digest> start_key_;
  std::optional<Digest> key_;    // Until a store is touched.
  std::optional<World> killed_;  // Until anything is.
  bool changed_ = true;          // Since the last point.
  Operation previous_;
  std::shared_ptr<World> last_world_;
  Sweep sweep_;
};

}  // namespace rerunproof
