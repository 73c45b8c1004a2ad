#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/blind_spot.h"
#include "sandbox/process/supervisor.h"
#include "support/guarded.h"

namespace rerunproof {

struct Refusal {
  std::string place;     // As in "a connection to db:5432 (PostgreSQL)".
  std::string advice;    // Whole sentences, with the line that would settle it.
  std::string database;  // The kind of server that could stand in there, if any.

  auto operator<=>(const Refusal&) const = default;
};

struct MissingTable {
  std::string kind;  // Of server.
  std::string database;
};

// What real runs have shown beside their results. Safe to share between threads.
class RunNotes {
 public:
  // `is_clean`: no fault struck this run, or one before it.
  void add(const Outcome& outcome, bool is_clean);
  // Files under `scratch` that one run left, and a later one read.
  void add_scratch_read(const std::set<std::string>& paths);
  void add_refusal(const Refusal& refusal);
  // A throwaway database has had a client. `address` is empty unless the client dialled one that the config lacks.
  void add_client(const std::string& kind, const std::string& address);
  void add_missing_table(const std::string& kind, const std::string& database) {
    contents_.lock()->missing_table = {kind, database};
  }
  void add_blind_spots(const std::set<BlindSpot>& spots);
  void remark(const std::string& note);

  std::uint64_t runs() const { return contents_.lock()->runs; }
  std::vector<std::string> notes(bool with_refusals = true) const;
  std::set<BlindSpot> blind_spots() const;
  std::set<std::string> scratch_read() const;
  std::set<Refusal> refusals() const { return contents_.lock()->refusals; }
  std::string advice_on_refusals() const;
  // These two give kinds of server.
  std::set<std::string> refused_databases() const { return contents_.lock()->refused_databases; }
  std::set<std::string> used_servers() const { return contents_.lock()->used_servers; }
  // The last that a server has answered for.
  std::optional<MissingTable> missing_table() const { return contents_.lock()->missing_table; }
  // What any run of a publisher has asked of its files.
  void add_footprint(const Footprint& footprint) { contents_.lock()->footprint.merge(footprint); }
  Footprint footprint() const { return contents_.lock()->footprint; }

 private:
  struct Contents {
    std::uint64_t runs = 0;
    std::set<std::string> remarks;
    std::set<Refusal> refusals;
    std::map<std::string, std::set<std::string>> stand_ins;
    std::optional<MissingTable> missing_table;
    std::set<std::string> refused_databases;
    std::set<std::string> used_servers;
    std::set<std::string> crossings;
    std::set<std::string> killed_daemons;
    std::set<std::string> scratch_read;
    std::set<BlindSpot> blind_spots;
    Footprint footprint;
  };
  Guarded<Contents> contents_;
};

}  // namespace rerunproof
