#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "model/blind_spot.h"
#include "model/config.h"
#include "servers/endpoint.h"

namespace rerunproof {

// What a server target may ask of the worker that owns it.
struct ServerContext {
  // Runs one of the user's commands in the workspace, unfaulted, with more environment variables, and streams its
  // standard output. Throws Doubt, with the command's last output, if it fails.
  std::function<void(const Command&, const std::map<std::string, std::string>& env,
                     const std::function<void(std::string_view)>& on_stdout)>
      run;

  // Attaches to a process of the server, so that it and its children see the worker's files, but `own_folder` as it is.
  // Lasts until the process ends; destroying the result waits for that. Throws Doubt. May be empty.
  std::function<std::shared_ptr<void>(int process, const std::string& own_folder)> confine = {};

  // Runs one of the user's commands in the workspace, unfaulted, until it ends or the flag is set. Says how it ended,
  // as in "exited 1: OUTPUT". Not for the main thread.
  std::function<std::string(const Command&, const std::atomic<bool>& must_stop)> serve = {};

  // The scenario's own files lie here, each under its absolute path.
  std::filesystem::path files = {};
};

// An endpoint whose content is not in the scenario's files, so that it is saved and restored by its own means.
class Server : public Endpoint {
 public:
  // True if every worker would use the same content, so that there can be only one worker.
  virtual bool is_shared() const = 0;

  // False only if nothing so far could have asked the server for the time, which the harness cannot move.
  virtual bool may_use_own_clock() const { return true; }

  // During a run, from any thread. Work outranks a lock, which that work may end.
  virtual ServerWait wait() { return ServerWait::None; }

  // After settle(), if that run was `setup`: what it has changed beside the content is where every scenario starts.
  virtual void accept_setup() {}

  // What runs so far have changed, or may have, in the server beside the content that is saved and loaded.
  virtual std::set<BlindSpot> blind_spots() const { return {}; }

  // Keeps the current content until the harness exits. Any worker's Server can load the name that it returns.
  virtual std::string save() = 0;
  virtual void load(const std::string& name) = 0;

  // At the very end: removes what save() has kept, after which nothing can be loaded or read. Throws Doubt, which
  // says what is left.
  virtual void discard_saved() {}
};

}  // namespace rerunproof
