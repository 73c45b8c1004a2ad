#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "model/blind_spot.h"
#include "process/supervisor.h"

namespace rerunproof {

// What real runs have shown beside their results. Safe to share between threads.
class RunNotes {
 public:
  // `is_clean`: no fault struck this run, or one before it.
  void add(const Outcome& outcome, bool is_clean);
  // Files under `scratch` that one run left, and a later one read.
  void add_scratch_read(const std::set<std::string>& paths);
  void remark(const std::string& note);

  std::uint64_t runs() const { return runs_; }
  std::vector<std::string> notes() const;
  std::set<BlindSpot> blind_spots() const;
  std::set<std::string> scratch_read() const;

 private:
  std::atomic<std::uint64_t> runs_ = 0;
  mutable std::mutex mutex_;
  std::set<std::string> remarks_;
  std::set<std::string> refused_connections_;
  std::set<std::string> crossings_;
  std::set<std::string> servers_;
  std::set<std::string> killed_daemons_;
  std::set<std::string> scratch_read_;
};

}  // namespace rerunproof
