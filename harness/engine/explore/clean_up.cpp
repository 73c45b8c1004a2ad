#include "engine/explore/clean_up.h"

#include <algorithm>
#include <cctype>

#include "engine/exec/aftermath.h"
#include "engine/explore/point_selection.h"
#include "model/text.h"
#include "scenarios/combination.h"
#include "scenarios/oracles/expectations.h"
#include "support/guarded.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

using Removal = std::vector<std::string>;

// Each guess costs a retry, and each one that heals its scenario costs a retry for every state.
constexpr std::size_t kLikelyGuesses = 4;
constexpr std::size_t kUnlikelyGuesses = 2;
constexpr unsigned kMostRemovalsSwept = 6;
constexpr std::size_t kShortestStarredId = 4;

Scenario with_removal(Scenario scenario, const Removal& removal) {
  for (std::size_t i = 1; i < scenario.steps.size(); ++i) {
    if (scenario.steps[i - 1].fault) scenario.steps[i].clean_up = removal;
  }
  return scenario;
}

// The experiments that sweep a fault and then retry. The next batch follows, since it may need what was removed.
std::vector<Scenario> retried_sweeps(const Plan& plan) {
  std::vector<Scenario> sweeps;
  for (const Experiment& experiment : plan.experiments) {
    const std::vector<Step>& steps = experiment.scenario.steps;
    if (steps.size() < 2 || steps.back().kind == StepKind::Run || !is_swept(steps[steps.size() - 2])) continue;
    Scenario& sweep = sweeps.emplace_back(experiment.scenario);
    const std::size_t next = std::ranges::max(steps, {}, &Step::batch).batch + 1;
    if (next < sweep.batches.size()) sweep.steps.push_back({.batch = next});
  }
  return sweeps;
}

// The path as it would be after any batch's run: with a * for the batch's id, a time or a process id.
std::string for_any_run(const Layout& layout, const std::string& path, const std::string& batch) {
  std::vector<std::string> names = split(path, '/');
  const std::vector<std::string> shapes = split(layout.shape_of(path), '/');
  for (std::size_t i = 0; i < std::min(names.size(), shapes.size()); ++i) {
    if (shapes[i] == names[i]) continue;
    const std::string starred =
        without_stamps(batch.size() < kShortestStarredId ? names[i] : replace_all(names[i], batch, "*"), true);
    // Outside the config's folder, as in /tmp, a loose pattern would match other programs' files.
    const std::string stem = starred.substr(0, starred.find('*'));
    const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
    if (!path.starts_with('/') || (std::ranges::count_if(stem, is_letter) > 3)) names[i] = starred;
  }
  return join(names, "/");
}

Removal outermost(const Removal& paths) {
  Removal kept = paths;
  std::erase_if(kept, [&](const std::string& path) {
    return std::ranges::any_of(paths,
                               [&](const std::string& other) { return other != path && is_within(path, other); });
  });
  return kept;
}

enum class Cure { NoRetry, Healed, NotHealed };

class RemovalSearch {
 public:
  RemovalSearch(const CachedOracle& oracle, std::vector<Scenario> scenarios, bool is_exhaustive)
      : oracle_(oracle),
        layout_(oracle.snapshot().layout),
        scenarios_(std::move(scenarios)),
        is_exhaustive_(is_exhaustive) {}

  // A removal that includes `known` and heals every scenario.
  std::optional<Removal> extend(const Removal& known) {
    const std::optional<Trace> failure = first_failure(known);
    if (!failure) return known;
    for (const Removal& guess : guesses_for(*failure)) {
      Removal longer = known;
      for (const std::string& path : guess) {
        if (std::ranges::count(known, path) == 0) longer.push_back(path);
      }
      if (longer == known || swept_ == kMostRemovalsSwept) continue;
      if (cure_in(oracle_, oracle_.trace_of(with_removal(failure->scenario, longer))) != Cure::Healed) continue;
      ++swept_;
      if (std::optional<Removal> found = extend(longer)) return outermost(*found);
    }
    failed_on_kills_ = std::ranges::all_of(
        failure->scenario.steps, [](const Step& step) { return !step.fault || step.fault.kind == FaultKind::Kill; });
    return std::nullopt;
  }

  Cure cure_in(const CachedOracle& oracle, const Trace& trace) const {
    const History history = oracle.history_of(trace);
    if (!history.fired() || !std::ranges::all_of(history.results, &StepResult::ran)) return Cure::NoRetry;
    const Judgement judgement = judge_steps(history, oracle).judgement;
    // What a reader sees before the retry is no matter for a clean-up.
    const bool is_wrong = std::ranges::any_of(judgement.violations, [&](const Violation& violation) {
      return violation.rule != "watermark" && !history.scenario.steps[violation.step].fault;
    });
    return is_wrong || judgement.not_judged || removes_what_lasts(trace) ? Cure::NotHealed : Cure::Healed;
  }

  std::uint64_t healed() const { return healed_; }
  bool failed_on_kills() const { return failed_on_kills_; }

 private:
  // A retry may make the samples' files again, but not all those of a real history.
  bool names_what_lasts(const std::string& pattern, const StepTrace& dead) const {
    return !paths_matching(layout_, *dead.before, pattern).empty() ||
           (dead.unfaulted && !paths_matching(layout_, *dead.unfaulted, pattern).empty());
  }

  bool removes_what_lasts(const Trace& trace) const {
    for (std::size_t i = 1; i < trace.steps.size(); ++i) {
      for (const std::string& pattern : trace.scenario.steps[i].clean_up) {
        if (names_what_lasts(pattern, trace.steps[i - 1])) return true;
      }
    }
    return false;
  }

  // Likely locks and stray files in a target, alone and then together; then the rest, if the run left little.
  std::vector<Removal> guesses_for(const Trace& failure) const {
    Removal locks;
    for (const Violation& violation : judge_steps(oracle_.history_of(failure), oracle_).judgement.violations)
      locks.insert(locks.end(), violation.clean_up.begin(), violation.clean_up.end());
    Removal likely;
    Removal unlikely;
    for (std::size_t i = 0; i < failure.steps.size(); ++i) {
      const std::string& batch = failure.scenario.batches[failure.scenario.steps[i].batch].id;
      for (const std::string& path : failure.steps[i].result.litter) {
        const bool is_likely = std::ranges::count(locks, path) > 0 || layout_.is_in_a_target(path);
        if (!is_likely && layout_.is_scratch(path)) continue;
        const std::string pattern = for_any_run(layout_, path, batch);
        Removal& list = is_likely ? likely : unlikely;
        if (std::ranges::count(list, pattern) == 0 && !names_what_lasts(pattern, failure.steps[i]))
          list.push_back(pattern);
      }
    }
    likely = outermost(likely);
    unlikely = outermost(unlikely);
    std::vector<Removal> guesses;
    for (std::size_t i = 0; i < std::min(likely.size(), kLikelyGuesses); ++i) guesses.push_back({likely[i]});
    if (likely.size() > 1) guesses.push_back(likely);
    if (unlikely.size() > kUnlikelyGuesses) return guesses;
    for (const std::string& path : unlikely) guesses.push_back({path});
    return guesses;
  }

  std::optional<Trace> first_failure(const Removal& removal) {
    healed_ = 0;
    for (const Scenario& scenario : scenarios_) {
      if (std::optional<Trace> failure = first_failure_in(with_removal(scenario, removal))) return failure;
    }
    return std::nullopt;
  }

  // The earliest, with any number of jobs.
  std::optional<Trace> first_failure_in(const Scenario& scenario) {
    ScenarioRunner runner(oracle_.runs(), scenario);
    std::vector<std::optional<Point>> points;
    if (const Step* swept = runner.run_to_sweep()) {
      const SelectionContext context{[&](const WorldPtr& world) { return oracle_.outline_of(world); }, is_exhaustive_};
      const PointSelection selection =
          select_points(swept->fault, runner.recordings(), runner.earlier_recordings(), context);
      for (const SelectedPoint& each : selection.chosen) points.emplace_back(each.point);
    } else if (std::ranges::none_of(scenario.steps, is_swept)) {
      points.emplace_back();
    }

    struct Earliest {
      std::size_t place = SIZE_MAX;
      std::optional<Trace> trace;
    };
    Guarded<Earliest> earliest;
    parallel_for(points.size(), oracle_.runs().executor().jobs(), [&](std::size_t i) {
      if (earliest.lock()->place < i) return;
      Trace trace = ScenarioRunner(runner).finish(points[i]);
      const Cure cure = cure_in(oracle_, trace);
      const auto found = earliest.lock();
      if (cure == Cure::Healed) ++healed_;
      if (cure == Cure::NotHealed && i < found->place) *found = {i, std::move(trace)};
    });
    return std::move(earliest.lock()->trace);
  }

  const CachedOracle& oracle_;
  const Layout& layout_;
  std::vector<Scenario> scenarios_;
  bool is_exhaustive_;
  unsigned swept_ = 0;
  std::uint64_t healed_ = 0;
  bool failed_on_kills_ = false;
};

}  // namespace

void CleanUpFinder::add_to(Finding& finding, const Lead& lead) {
  const bool is_of_a_retry = finding.after_first_run || finding.after_publishing;
  const auto is_faulted = [](const Step& step) { return static_cast<bool>(step.fault); };
  if (is_hopeless_ || !is_of_a_retry || std::ranges::none_of(lead.example.steps, is_faulted)) return;

  Plan every_kill;
  combine(every_kill, {{struck_runs}, kills, retry}, lead.oracle, options_);
  std::vector<Scenario> scenarios = {lead.example};
  for (const std::vector<Scenario>& more : {retried_sweeps(every_kill), retried_sweeps(lead.plan), healed_}) {
    for (const Scenario& scenario : more) {
      if (std::ranges::count(scenarios, scenario) == 0) scenarios.push_back(scenario);
    }
  }
  RemovalSearch search(lead.oracle, scenarios, options_.exhaustive);
  // Otherwise the finding is about something besides the rows, which no removal has been shown to mend.
  if (search.cure_in(lead.real, lead.real.trace_of(lead.example)) != Cure::NotHealed) return;
  const std::optional<Removal> removal = search.extend(paths_);
  is_hopeless_ = !removal && search.failed_on_kills();
  if (!removal || removal->empty()) return;
  if (search.cure_in(lead.real, lead.real.trace_of(with_removal(lead.example, *removal))) != Cure::Healed) return;
  finding.clean_up = paths_ = *removal;
  finding.clean_up_cases = search.healed();
  healed_ = std::move(scenarios);
}

}  // namespace rerunproof
