#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/process/supervisor.h"
#include "support/files.h"

namespace rerunproof::test {

// Writes each operation down, as "write out.txt" or "rename a b".
class Recorder : public Observer {
 public:
  Action before(const Operation& operation, bool by_first_process) override;
  void after(const Operation& operation) override;

  std::function<Action(const std::string& description, bool by_first_process)> decide;
  std::vector<std::string> begun;
  std::vector<std::string> done;  // A write adds "offset+length", and "synced".
};

// Does `action` at the first operation with this description.
std::function<Action(const std::string&, bool)> at(const std::string& description, Action action);

struct Setting {
  bool mount_namespace = false;
  bool unprivileged = false;
};

// Runs each test with and without a mount namespace, and, if the tests run as root, as an ordinary user too.
class Supervised : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Outcome shell(const std::string& script) { return run({"sh", "-c", script}); }
  Outcome run(const std::vector<std::string>& argv) { return run(argv, recorder); }
  Outcome run(const std::vector<std::string>& argv, Observer& observer);

  // Starts afresh without mounts if they are not enough, as the engine does.
  Outcome shell_anywhere(const std::string& script);

  // Runs one behaviour of the test program, tests/process/programs/actor.cpp.
  Outcome act(const std::string& behaviour) { return run({"actor", behaviour}); }

  std::filesystem::path file(const std::string& name) const {
    return launch.sandbox.mirror_of(launch.sandbox.folder + "/" + name);
  }
  std::filesystem::path beside(const std::string& name) const { return folder_->path() / name; }

  Launch launch;
  Recorder recorder;

 private:
  std::optional<TempFolder> folder_;
  bool dropped_root_ = false;
};

}  // namespace rerunproof::test
