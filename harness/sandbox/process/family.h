#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace rerunproof {

// The living threads of one traced process tree. Any thread may ask and kill; only the tracer adds and removes.
class Family {
 public:
  explicit Family(pid_t first);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  // Kills and reaps whatever is left. Must run on the tracer's thread.
  ~Family();

  void add(pid_t thread);
  void remove(pid_t thread);
  pid_t process_of(pid_t thread) const;

  pid_t first() const { return first_; }
  bool first_lives() const { return first_lives_; }

  // From now on the tracer must kill, and never resume, any thread that stops.
  void kill_all();
  bool doomed() const { return doomed_; }

  bool is_idle() const;
  std::set<std::string> program_names() const;
  // Each thread, with its process.
  std::unordered_map<pid_t, pid_t> members() const;

 private:
  void reap_orphans();

  const pid_t first_;
  std::atomic<bool> first_lives_ = true;
  std::atomic<bool> doomed_ = false;
  mutable std::mutex mutex_;
  std::unordered_map<pid_t, pid_t> processes_;  // By thread.
  std::vector<pid_t> dead_;                     // Processes that their parents may not have reaped.
};

}  // namespace rerunproof
