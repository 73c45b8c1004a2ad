#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "engine/exec/points.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Injects one fault into a run, for real.
class FaultInjector : public Observer {
 public:
  // `while_paused` is called for a pause, which lasts until it returns.
  FaultInjector(const Layout& layout, Stage stage, const Fault& fault, bool by_shape,
                std::function<void()> while_paused = {});

  Action before(const Operation& operation, bool by_first_process) override;
  void after(const Operation& operation) override;
  bool wants_kill() override { return wants_kill_; }

  // A point on a server's wire, from any thread.
  Passage on_wire(const Operation& operation);

  bool fired() const { return fired_; }

 private:
  bool reaches_point(const Operation& operation);
  Action strike();

  const Layout& layout_;
  const Fault& fault_;
  bool by_shape_;
  std::function<void()> while_paused_;
  std::mutex namer_mutex_;
  PointNamer namer_;
  bool filling_ = false;     // The call under way was told that the disk is full.
  bool owes_error_ = false;  // It was a short write, so the error is still to come.
  bool owes_pause_ = false;  // Until the first process has gone.
  std::atomic<bool> fired_ = false;
  std::atomic<bool> wants_kill_ = false;
};

}  // namespace rerunproof
