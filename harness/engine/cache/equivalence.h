#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/exec/executor.h"
#include "support/guarded.h"

namespace rerunproof {

enum class Policy {
  // Only worlds that are byte for byte the same are one, and every fault is real.
  Exact,
  // Also databases that hold, or recover to, the same rows in the same order; and files that differ only where a
  // run's own trace shows that it did not look. Kills are read from recordings.
  Sharing,
};

// What a run can find in a world.
struct RunKey {
  Digest stores;  // Of databases and servers, which a footprint cannot see into.
  Digest files;   // Of the rest.
};

// The one place that decides when two worlds are the same. Safe to share between threads.
class Equivalence {
 public:
  Equivalence(const Snapshot& snapshot, Policy policy)
      : snapshot_(snapshot), layout_(snapshot.layout), policy_(policy) {}

  bool shares() const { return policy_ == Policy::Sharing; }

  // To a reader: equal keys give the same State.
  Digest reader_key(const World& world) const;
  // The same for worlds whose stores recover alike, where a recording has shown what they recover to.
  std::optional<Digest> recovered_reader_key(const World& world) const;
  void learn_from(const World& found, const Run& run);

  // To a run.
  Digest exact_key(const World& world) const;
  RunKey stored_key(const World& world) const;
  bool may_go_by_content(const Invocation& invocation) const;
  // Sound for a world with a journal only if the run leaves recovery to the database.
  std::optional<RunKey> content_key(const World& world, const State& state) const;
  // The same whether or not there is a journal.
  static Digest recovered_content_key(const World& world, const State& state);
  std::optional<Digest> servers_key(const State& state) const;

  // To a run that has left this footprint, given equal stores.
  bool goes_by_footprint() const { return shares() && !snapshot_.has_servers && snapshot_.config.sources.empty(); }
  bool agree(const World& one, const World& other, const Footprint& footprint) const;
  // The appended files. Opening one tells its length, and the trace cannot show whether that is used.
  std::set<std::string> of_other_lengths(const World& one, const World& other, const Footprint& footprint) const;
  // Whether two runs left the same files outside the targets, apart from the text of the lines that they appended.
  bool left_alike(const World& one, const World& other, const Footprint& footprint) const;
  // Equal for worlds that agree.
  Digest view_of(const World& world, const Footprint& footprint) const;

  // A run that found `found` left `left`. What it leaves of `other`, which it cannot tell from `found`.
  // `footprint` is null if only the stores differ.
  WorldPtr carried_over(const World& found, const WorldPtr& left, const World& other, const Footprint* footprint) const;
  bool overwrites_a_difference(const World& one, const World& other, const Footprint& footprint) const;

  // These only order and sample the work, so they are the same under either policy.
  // Numbers the states of a sweep's points. Unless `keeps_all`, only the last point of each keeps its world.
  static Sweep in_states(Sweep sweep, bool keeps_all);
  // Equal for worlds that a reader cannot tell apart, and that differ at most in what abandoned attempts hold.
  static Digest outline_of(const World& world, const State& state, bool has_masks);

 private:
  bool is_beyond_footprints(const std::string& in_tree) const;
  Digest seen(const World& world, const std::string& path, const Footprint& footprint, bool with_time) const;

  const Snapshot& snapshot_;
  const Layout& layout_;
  Policy policy_;
  Guarded<std::map<Digest, Digest>> recovered_;  // By FileDigests::stores.
};

}  // namespace rerunproof
