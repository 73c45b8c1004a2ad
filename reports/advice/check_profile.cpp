#include "reports/advice/check_profile.h"

#include <algorithm>

namespace rerunproof {
namespace profiles {
using enum CheckProfile::Bearing;

constexpr CheckProfile kAll[] = {
    {.id = "recovery",
     .question = "Does a retry heal a killed run?",
     .bearing = PlainRerun,
     .warning = "A retry after a kill does not always give the rows of a clean run."},
    {.id = "replay",
     .question = "Does a batch run again change nothing?",
     .bearing = PlainRerun,
     .warning = "Running a batch that is already published is not harmless."},
    {.id = "interrupt",
     .question = "Does a retry heal an interrupted run?",
     .bearing = SomeReruns,
     .warning = "It goes wrong if the run was interrupted, or only one of its processes died."},
    {.id = "io-error",
     .question = "Is a full or failing disk survived?",
     .bearing = SomeReruns,
     .warning = "It goes wrong if the disk was full or failing."},
    {.id = "connection",
     .question = "Is a dropped connection survived?",
     .bearing = SomeReruns,
     .warning = "It goes wrong if a connection dropped, or a request failed."},
    {.id = "power-loss",
     .question = "Is a power cut survived?",
     .bearing = SomeReruns,
     .warning = "It goes wrong after a power cut."},
    {.id = "side-effect",
     .question = "Is a failed notification survived?",
     .bearing = SomeReruns,
     .warning = "It goes wrong if a notification or an audit write failed."},
    {.id = "clock",
     .question = "Does a late run give the same rows?",
     .bearing = SomeReruns,
     .warning = "The rows depend on when or where the rerun happens."},
    {.id = "watermark",
     .question = "Does the watermark follow the data?",
     .bearing = SomeReruns,
     .warning = "The watermark can disagree with the data."},
    {.id = "attempts",
     .question = "Is a finished attempt never changed?",
     .bearing = SomeReruns,
     .warning = "A raw attempt can be left half written, or be changed later."},
    {.id = "sequences",
     .question = "Do mixed faults end in the clean state?",
     .bearing = SomeReruns,
     .warning = "It goes wrong after some combinations of faults.",
     .is_seeded = true},
    {.id = "atomicity",
     .question = "Does a reader see all of a batch or none?",
     .bearing = Caveat,
     .warning = "Until the rerun ends, readers may see a half-published batch."},
    {.id = "determinism",
     .question = "Do two clean runs agree?",
     .bearing = Caveat,
     .warning = "Some values differ from run to run, and were not compared in full."},
    {.id = "raw-damage",
     .question = "Is damaged input refused?",
     .bearing = Caveat,
     .warning = "Make sure that its input is whole: damaged input is not always refused."},
    {.id = "id-reuse",
     .question = "Is a reused id with new content noticed?",
     .bearing = Caveat,
     .warning = "Give it the same input: other content under a published id is mishandled."},
    {.id = "late-batch",
     .question = "Is a late batch handled as promised?",
     .bearing = Caveat,
     .warning = "Do it before any later batch runs: a late batch is mishandled."},
    {.id = "overlap",
     .question = "Can two runs overlap?",
     .bearing = Caveat,
     .warning = "Make sure that no other run is still going."},
    {.id = "upgrade",
     .question = "Does it work on the last release's data?",
     .bearing = Caveat,
     .warning = "Use the release that made the first run: the new one mishandles what the old one left."},
    {.id = "source-change",
     .question = "May the source change while it is read?",
     .bearing = Caveat,
     .warning = "Keep the source still meanwhile: a change during the run can be missed."},
    {.id = "expect", .question = "Do your own expectations always hold?", .bearing = None, .is_seeded = true},
    {.id = "rebuild", .question = "Does a full rebuild give the same?", .bearing = None, .is_seeded = true},
    {.id = "completeness", .question = "Is each key there once, at its newest?", .bearing = None, .is_seeded = true},
    {.id = "rebatch", .question = "Do other batch boundaries give the same?", .bearing = None, .is_seeded = true},
    {.id = "isolation", .question = "Are other partitions left alone?", .bearing = None, .is_seeded = true},
    {.id = "schema-drift", .question = "Is a changed column refused or absorbed?", .bearing = None, .is_seeded = true},
    {.id = "model", .question = "Does an independent model agree?", .bearing = None, .is_seeded = true},
};

}  // namespace profiles

const std::vector<CheckProfile>& all_check_profiles() {
  static const std::vector<CheckProfile> all(std::begin(profiles::kAll), std::end(profiles::kAll));
  return all;
}

const CheckProfile& profile_of_check(std::string_view id) {
  static constexpr CheckProfile kUnknown{.bearing = CheckProfile::Bearing::None};
  const auto found = std::ranges::find(all_check_profiles(), id, &CheckProfile::id);
  return found == all_check_profiles().end() ? kUnknown : *found;
}

}  // namespace rerunproof
