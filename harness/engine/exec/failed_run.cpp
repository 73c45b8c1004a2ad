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

FailedRun::FailedRun(const std::string& reason, std::string last_output, const RunNotes& notes,
                     const char* usual_remedy)
    : Doubt(with_refusals(reason, notes), usual_remedy),
      output(std::move(last_output)),
      next_step(notes.advice_on_refusals()) {}

const char* remedy_for(const Exit& exit, const char* otherwise) {
  return exit.timed_out ? "Raise `timeout` in the config, or give the pipeline smaller batches." : otherwise;
}

}  // namespace rerunproof
