#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "model/blind_spot.h"
#include "model/config.h"
#include "model/instant.h"
#include "servers/endpoint.h"

namespace rerunproof {

// What a server may ask of the worker that owns it.
struct ServerContext {
  enum class Files { Private, Real };

  // Runs one of the user's commands in the workspace, unfaulted, with more environment variables, and streams its
  // standard output. `Files` is about those outside the workspace. Throws Doubt, with its last output, if it fails.
  std::function<void(const Command&, const Variables&, Files, const std::function<void(std::string_view)>& on_stdout)>
      run;

  // Attaches to a process of the server, so that it and its children have the worker's files and network, but
  // `own_folder` as it is. Lasts until the process ends; destroying the result waits for that. Null if the process
  // cannot be traced.
  std::function<std::shared_ptr<void>(int process, const std::string& own_folder)> confine =
      [](int, const std::string&) { return nullptr; };

  // Runs one of the user's commands in the workspace, unfaulted, until it ends or the flag is set. Says how it ended,
  // as in "exited 1: OUTPUT". Not for the main thread.
  std::function<std::string(const Command&, const std::atomic<bool>& must_stop)> serve = {};

  // From any thread: a whole sentence for the report, and that a server has answered that a database lacks a table.
  std::function<void(const std::string&)> remark = [](const std::string&) {};
  std::function<void(const std::string& kind, const std::string& database)> lacks_table = [](const std::string&,
                                                                                             const std::string&) {};

  // The scenario's own files lie here, each under its absolute path.
  std::filesystem::path files = {};
  std::vector<std::string> passthrough = {};  // Absolute.

  std::optional<Instant> earliest_clock = {};  // The earliest `at` of any batch.
};

// Content that is not in the scenario's files, and so is saved and restored by its own means.
class Server : public Endpoint {
 public:
  // True for the user's own store, which every worker would share, and which must be put back.
  virtual bool is_real() const { return false; }

  // False only if nothing so far could have asked the server for the time, which the harness cannot move.
  virtual bool may_use_own_clock() const { return true; }

  // During a run, from any thread. Work outranks a lock, which that work may end.
  virtual ServerWait wait() { return ServerWait::None; }

  // What runs so far have done, or may have, that is neither reset nor compared.
  virtual std::set<BlindSpot> blind_spots() const { return {}; }

  // Keeps the current content until the harness exits. Any worker's Server can load the name that it returns.
  virtual std::string save() = 0;
  virtual void load(const std::string& name) = 0;

  // During a run, while the pipeline waits at a point: the same for what a kill would leave now. Nothing if only a real
  // kill can tell, and an empty name until the run first commits. `is_last` says that the pipeline is about to exit.
  virtual std::optional<std::string> save_committed(bool /*is_last*/) { return std::nullopt; }

  // At the very end: removes what save() has kept, after which nothing can be loaded or read. Throws Doubt, which
  // says what is left.
  virtual void discard_saved() {}
};

}  // namespace rerunproof
