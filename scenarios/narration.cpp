#include "scenarios/narration.h"

#include <fmt/core.h>

#include <set>

#include "model/fault_type.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kShownLines = 16;

const char* what_is_lost(PowerLoss loss) {
  switch (loss) {
    case PowerLoss::Contents:
      return "the unsynced contents of files";
    case PowerLoss::Names:
      return "unsynced changes to folders";
    case PowerLoss::OtherFiles:
      return "the unsynced contents of every file but the one that was written last";
    case PowerLoss::Everything:
      break;
  }
  return "all that was not synced";
}

std::string fault_clause(const Fault& fault, const Scenario& scenario) {
  return fmt::format(fmt::runtime(type_of(fault.kind).clause), fmt::arg("point", describe(fault.point)),
                     fmt::arg("onwards", fault.lasting ? " and every later change" : ""),
                     fmt::arg("outage", fault.lasting ? ", and fail every later request to that server" : ""),
                     fmt::arg("loss", what_is_lost(fault.loss)),
                     fmt::arg("other", pauses(fault) ? scenario.batches[fault.other_batch].id : ""));
}

std::string opening(const Scenario& scenario, std::size_t index) {
  const Step& step = scenario.steps[index];
  const std::string& id = scenario.batches[step.batch].id;
  if (step.stage == Stage::Rebuild) return step.kind == StepKind::Run ? "Run `rebuild`" : "Retry `rebuild`";
  if (step.stage == Stage::Deliver) return fmt::format("Deliver batch {}, with no run", id);
  if (step.stage == Stage::Previous) return fmt::format("Run batch {} with `previous`", id);
  if (step.kind != StepKind::Run) return "Retry batch " + id;
  if (step.attempt == Attempt::Existing) return fmt::format("Extract batch {} again into the same attempt", id);
  bool ran_before = false;
  bool id_is_known = false;
  for (std::size_t i = 0; i < index; ++i) {
    ran_before |= scenario.steps[i].batch == step.batch;
    id_is_known |= scenario.batches[scenario.steps[i].batch].id == id;
  }
  const char* manner = ran_before ? " again" : id_is_known ? " with other content" : "";
  return fmt::format("Run batch {}{}{}", id, manner, step.attempt == Attempt::New ? " in a new attempt" : "");
}

std::string some_of(std::vector<std::string> names, const State& state) {
  std::erase_if(names, [&](const std::string& name) { return relation_in(state, name).is_metric; });
  if (names.size() > 2) return fmt::format("{} and {} more", names[0], names.size() - 1);
  return join(names, " and ");
}

// "after it committed orders, before it committed payments". Empty if the states do not tell.
std::string progress_at_fault(const StepResult& result) {
  if (!result.unfaulted || result.before->unreadable || result.after->unreadable) return "";
  const std::string done = some_of(differing_relations(*result.before, *result.after), *result.unfaulted);
  const std::string left = some_of(differing_relations(*result.after, *result.unfaulted), *result.unfaulted);
  if (done.empty()) return left.empty() ? "" : "before it had committed anything";
  return "after it committed " +
         (done == left ? "a part of " + done : done + (left.empty() ? "" : ", before it finished " + left));
}

std::string sentence(const History& history, std::size_t index) {
  const Step& step = history.scenario.steps[index];
  const StepResult& result = history.results[index];
  std::string text = opening(history.scenario, index);
  if (!result.ran) return text + " if it failed: it had not.";
  if (step.clock_shift != Duration::zero()) text += fmt::format(", {} later", format_duration(step.clock_shift));
  for (const std::string& path : result.rotated) text += fmt::format(", after renaming {0} to {0}.1", path);
  if (!step.time_zone.empty()) text += ", in the time zone " + step.time_zone;
  if (step.damage) {
    text += ", with " + describe(step.damage.kind);
    const bool names_a_file = step.damage.kind != DamageKind::DropManifest && !result.data_files.empty();
    if (names_a_file) text += fmt::format(" ({})", result.data_files[step.damage.file % result.data_files.size()]);
  }
  if (const std::string progress = step.fault.kind == FaultKind::Kill ? progress_at_fault(result) : "";
      !progress.empty())
    return fmt::format("{}, and kill it {}: just before {}.", text, progress, describe(step.fault.point));
  if (step.fault) text += ", and " + fault_clause(step.fault, history.scenario);
  if (step.fault.kind == FaultKind::Kill || step.fault.kind == FaultKind::PowerCut) return text + ".";
  text += ": " + describe(result.exit);
  if (result.other_exit) {
    const bool is_a_run = result.other_exit->stage != Stage::Deliver;
    text += (step.fault.kind == FaultKind::Orphan ? "; the retry "
             : is_a_run                           ? "; the other "
                                                  : "; ") +
            describe(*result.other_exit);
  }
  return text + ".";
}

}  // namespace

std::string describe(const Point& point) {
  const char* stage = point.stage == Stage::Extract ? "the extract's " : "";
  if (point.call == "output") return fmt::format("{}write #{} of {} to a pipe", stage, point.nth, point.file);
  if (point.call == "exit") return point.stage == Stage::Extract ? "the extract's exit" : "its exit";
  if (point.moment != Moment::None) {
    const char* part = point.moment == Moment::After    ? "the reply to "
                       : point.moment == Moment::During ? "the rest of "
                                                        : "";
    return fmt::format("{}{}{} #{}{}", part, stage, point.file.substr(point.file.find(' ') + 1), point.nth,
                       point.call.starts_with("source ") ? " on the " + point.call : "");
  }
  return fmt::format("{}{} #{}{}{}", stage, point.call, point.nth, point.file.empty() ? "" : " on ",
                     point.file == "." ? "its folder" : point.file);
}

std::string describe(FaultKind kind) { return type_of(kind).noun; }

std::string describe(DamageKind kind) {
  switch (kind) {
    case DamageKind::Delete:
      return "a deleted file";
    case DamageKind::Cut:
      return "a file cut short by one record";
    case DamageKind::Alter:
      return "one digit altered in a file";
    case DamageKind::DropManifest:
      return "no manifest";
    case DamageKind::Stray:
      return "a stray copy of a file";
    case DamageKind::None:
      break;
  }
  return "no damage";
}

std::string describe(const Exit& exit) {
  const char* who = exit.stage == Stage::Extract ? "its extract " : exit.stage == Stage::Deliver ? "`deliver` " : "";
  return exit.timed_out ? fmt::format("{}timed out", who) : fmt::format("{}exited {}", who, exit.status);
}

std::vector<std::string> narrate(const History& history) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < history.results.size(); ++i) sentences.push_back(sentence(history, i));
  return sentences;
}

std::string generated_inputs(const Scenario& scenario) {
  std::vector<std::string> lines;
  std::set<std::size_t> shown;
  for (const Step& step : scenario.steps) {
    if (!shown.insert(step.batch).second) continue;
    const Batch& batch = scenario.batches[step.batch];
    for (const auto& [path, content] : batch.files) {
      const std::string_view text = trim(content);
      lines.push_back(fmt::format("Batch {}{}{} {}", batch.id, path.empty() ? "" : ", file ", path,
                                  text.empty() ? "is empty." : "holds:"));
      if (text.empty()) continue;
      for (const std::string& line : split(text, '\n')) lines.push_back("  " + std::string(trim(line)));
    }
  }
  if (lines.size() > kShownLines) {
    lines.resize(kShownLines);
    lines.emplace_back("The saved case has the rest.");
  }
  return join(lines, "\n");
}

}  // namespace rerunproof
