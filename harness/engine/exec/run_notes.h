#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "model/blind_spot.h"
#include "sandbox/process/supervisor.h"
#include "support/guarded.h"

namespace rerunproof {

// What real runs have shown beside their results. Safe to share between threads.
class RunNotes {
 public:
  // `is_clean`: no fault struck this run, or one before it.
  void add(const Outcome& outcome, bool is_clean);
  // Files under `scratch` that one run left, and a later one read.
  void add_scratch_read(const std::set<std::string>& paths);
  // Servers that the targets' own commands reach, which are no blind spots.
  void add_target_servers(const std::set<std::string>& servers);
  void add_blind_spots(const std::set<BlindSpot>& spots);
  void remark(const std::string& note);

  std::uint64_t runs() const { return contents_.lock()->runs; }
  std::vector<std::string> notes() const;
  std::set<BlindSpot> blind_spots() const;
  std::set<std::string> scratch_read() const;
  // What any run of a publisher has asked of its files.
  void add_footprint(const Footprint& footprint) { contents_.lock()->footprint.merge(footprint); }
  Footprint footprint() const { return contents_.lock()->footprint; }

 private:
  struct Contents {
    std::uint64_t runs = 0;
    std::set<std::string> remarks;
    std::set<std::string> refused_connections;
    std::set<std::string> crossings;
    std::set<std::string> servers;
    std::set<std::string> killed_daemons;
    std::set<std::string> scratch_read;
    std::set<BlindSpot> blind_spots;
    Footprint footprint;
  };
  Guarded<Contents> contents_;
};

}  // namespace rerunproof
