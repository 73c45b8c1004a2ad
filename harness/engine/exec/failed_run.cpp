#include "engine/exec/failed_run.h"

#include "engine/exec/run_notes.h"
#include "model/text.h"

namespace rerunproof {
namespace {

std::string with_refusals(const std::string& reason, const RunNotes& notes) {
  std::vector<std::string> places;
  for (const Refusal& refusal : notes.refusals()) places.push_back(refusal.place);
  return places.empty() ? reason : reason + ". It was refused " + join(places, ", ");
}

}  // namespace

FailedRun::FailedRun(const std::string& reason, std::string last_output, const RunNotes& notes)
    : Doubt(with_refusals(reason, notes)), output(std::move(last_output)), next_step(notes.advice_on_refusals()) {}

}  // namespace rerunproof
