#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/exec/recorder.h"
#include "engine/exec/recovery_watch.h"

// What listens to a run, beside the fault injector.
namespace rerunproof {

// Gives the servers' own points to a listener, for as long as it lives.
class ServerListener {
 public:
  ServerListener(Worker& worker, const WireListener& listener) : gate_(worker.routes().gate()) {
    gate_.listen(listener);
  }
  ServerListener(const ServerListener&) = delete;
  ServerListener& operator=(const ServerListener&) = delete;
  ~ServerListener() { gate_.listen(nullptr); }

 private:
  wire::Gate& gate_;
};

// Tells an observer what the endpoints do to the scenario's files, for as long as it lives.
class ChangeListener {
 public:
  ChangeListener(Worker& worker, Observer& observer);
  ChangeListener(const ChangeListener&) = delete;
  ChangeListener& operator=(const ChangeListener&) = delete;
  ~ChangeListener();

 private:
  const std::vector<Endpoint*>& endpoints_;
};

// Hands an unfaulted run's operations to whatever wants them. A server's come from another thread.
class RunObserver : public Observer {
 public:
  explicit RunObserver(const Layout& layout) : layout_(layout) {}

  Action before(const Operation& operation, bool by_first_process) override;
  void after(const Operation& operation) override;
  void taken(const std::string& path) override;
  void finish();

  std::optional<Recorder> recorder;
  bool locks_are_points = false;
  std::optional<RecoveryWatch> recovery;
  std::optional<std::vector<Operation>> changes;

 private:
  const Layout& layout_;
  std::mutex mutex_;
};

}  // namespace rerunproof
