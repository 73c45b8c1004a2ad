#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <set>

#include "scenarios/generated.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/planning.h"
#include "scenarios/property.h"
#include "scenarios/records/answer/lookback.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::checks {
namespace {

constexpr std::size_t kMostSamples = 4;
constexpr std::size_t kFewestMoves = 3;
constexpr std::size_t kQuickMoves = 2;

enum class MoveKind { Publish, Replay, ReplayOldest, Kill, Late, Damage, Reuse, KillReplay, KillTwice };

// One thing that happens to the pipeline. Its numbers are reduced to whatever they choose among.
struct Move {
  MoveKind kind = MoveKind::Publish;
  std::uint16_t which = 0;
  std::uint16_t where = 0;
};

// Turns moves into steps, leaving out any that the batches published so far give no meaning.
class Script {
 public:
  Script(const Config& config, std::vector<Batch> batches) : config_(config), scenario_{std::move(batches)} {
    for (std::size_t batch = 0; batch < scenario_.batches.size(); ++batch) waiting_.push_back(batch);
  }

  void play(const Move& move) {
    const bool needs_published = move.kind == MoveKind::Replay || move.kind == MoveKind::ReplayOldest ||
                                 move.kind == MoveKind::KillReplay || move.kind == MoveKind::Reuse;
    if (needs_published && published_.empty()) publish_next();
    if (needs_published ? published_.empty() : waiting_.empty()) return;
    switch (move.kind) {
      case MoveKind::Publish:
        return publish_next();
      case MoveKind::Replay:
        return add({.batch = chosen(move), .attempt = move.where % 2 == 0 ? Attempt::Current : Attempt::New});
      case MoveKind::ReplayOldest:
        if (published_.size() == 1) publish_next();
        return add({.batch = *std::min_element(published_.begin(), published_.end())});
      case MoveKind::KillReplay:
        return kill(applies_late() ? chosen(move) : published_.back(), {move.where});
      case MoveKind::Kill:
        return kill(take_next(), {move.where});
      case MoveKind::KillTwice:
        return kill(take_next(), {move.where, move.which});
      case MoveKind::Late:
        return overtake();
      case MoveKind::Damage:
        return damage(move);
      case MoveKind::Reuse:
        return reuse(move);
    }
  }

  Scenario finish() {
    while (!waiting_.empty()) publish_next();
    return scenario_;
  }

 private:
  bool applies_late() const { return config_.promises.on_late == OnLate::Apply; }
  void add(const Step& step) { scenario_.steps.push_back(step); }

  std::size_t chosen(const Move& move) const {
    return config_.promises.order == BatchOrder::Any ? published_[move.which % published_.size()] : published_.back();
  }

  std::size_t take_next() {
    published_.push_back(waiting_.front());
    waiting_.pop_front();
    return published_.back();
  }

  void publish_next() {
    if (!waiting_.empty()) add({.batch = take_next()});
  }

  void kill(std::size_t batch, const std::vector<std::uint16_t>& places) {
    StepKind kind = StepKind::Run;
    for (const std::uint16_t place : places) {
      add({.kind = kind, .batch = batch, .fault = {FaultKind::Kill, Aim::Somewhere, place}});
      kind = StepKind::Retry;
    }
    add({.kind = StepKind::Retry, .batch = batch});
  }

  // The batch after the next goes first, which makes the next one late.
  void overtake() {
    if (waiting_.size() < 2) return;
    std::swap(waiting_[0], waiting_[1]);
    publish_next();
    if (applies_late()) return;
    add({.batch = waiting_.front()});  // It is refused, and stays unpublished.
    waiting_.pop_front();
  }

  void damage(const Move& move) {
    const std::vector<DamageKind> kinds = damage_kinds(config_);
    const DamageKind kind = kinds[move.which % kinds.size()];
    add({.batch = waiting_.front(), .damage = {kind, move.where}});
    // A stray file may be ignored, so the batch may be published now; the next step is right either way.
    if (kind == DamageKind::Stray) publish_next();
  }

  void reuse(const Move& move) {
    const bool goes_back = may_go_back(config_.promises);
    const std::size_t batch = goes_back ? chosen(move) : published_.back();
    Batch other = scenario_.batches[batch];
    if (config_.manifest.empty() || config_.extract) {
      other.edit = {DamageKind::Alter};
    } else {
      other = with_content_of(other, scenario_.batches[batch == 0 ? scenario_.batches.size() - 1 : 0]);
    }
    if (std::find(scenario_.batches.begin(), scenario_.batches.end(), other) != scenario_.batches.end()) return;
    add({.batch = scenario_.batches.size()});
    scenario_.batches.push_back(other);
    // Which content the id now has is the pipeline's choice, so no later move may count on either.
    if (config_.promises.on_reuse != OnReuse::Reject)
      goes_back ? void(std::erase(published_, batch)) : published_.clear();
  }

  const Config& config_;
  Scenario scenario_;
  std::deque<std::size_t> waiting_;
  std::vector<std::size_t> published_;
};

std::vector<MoveKind> possible_moves(const Config& config) {
  std::vector<MoveKind> kinds = {MoveKind::Publish, MoveKind::Replay, MoveKind::ReplayOldest, MoveKind::Kill};
  const Promises& promises = config.promises;
  // Whatever `deliver` has added stays in the source, even if the pipeline refuses it.
  if (!promises.max_lateness && !(delivers(config) && promises.on_late == OnLate::Reject))
    kinds.push_back(MoveKind::Late);
  if (!damage_is_moot(config)) kinds.push_back(MoveKind::Damage);
  if (!reuse_is_moot(config) && !delivers(config)) kinds.push_back(MoveKind::Reuse);
  kinds.insert(kinds.end(), {MoveKind::KillReplay, MoveKind::KillTwice});
  if (promises.order == BatchOrder::Arrival)
    std::erase_if(kinds, [](MoveKind kind) { return kind == MoveKind::Late || kind == MoveKind::ReplayOldest; });
  return kinds;
}

// Each kind of move at most once, in any order: all of them at full size. Shrinking only removes moves.
rc::Gen<std::vector<Move>> moves(const Config& config, bool is_quick) {
  const auto shuffled = [kinds = possible_moves(config), is_quick](const rc::Random& random, int size) {
    rc::Random numbers = random;
    std::vector<Move> all;
    for (const MoveKind kind : kinds) {
      const Move move{kind, static_cast<std::uint16_t>(numbers.next()), static_cast<std::uint16_t>(numbers.next())};
      all.insert(all.begin() + static_cast<std::ptrdiff_t>(numbers.next() % (all.size() + 1)), move);
    }
    all.resize(is_quick
                   ? kQuickMoves
                   : kFewestMoves + (all.size() - kFewestMoves) * static_cast<std::size_t>(size) / rc::kNominalSize);
    return rc::shrinkable::shrinkRecur(all,
                                       [](const std::vector<Move>& some) { return rc::shrink::removeChunks(some); });
  };
  return {shuffled};
}

// The samples may fit in one chunk. Here a run dies after its first commit or a later one, among records of one
// version.
void add_kills_in_large_batch(Plan& plan, const Oracle& oracle, const PlanOptions& options) {
  const Config& config = oracle.config();
  const records::Source source = records::source_for(oracle);
  if (!records::allows_directed(source, config, records::kPastThousand)) return;
  const auto with_large = [source, &config](int count) {
    return records::after_samples(config, {records::batch_of(*source.profile, records::large_batch(source, count))});
  };
  if (!oracle.clean(with_large(records::kPastThousand))->succeeded()) return;
  for (const std::uint64_t place : {std::uint64_t{1}, DigestBuilder().add(options.seed).finish().low % 65'536}) {
    plan.experiments.push_back(records::sized_experiment(records::kPastThousand, [with_large, place](int count) {
      Scenario scenario = clean_scenario(with_large(count));
      scenario.steps.back().fault = {FaultKind::Kill, Aim::Somewhere, place};
      scenario.steps.push_back({.kind = StepKind::Retry, .batch = scenario.steps.back().batch});
      return Experiment{.scenario = std::move(scenario)};
    }));
    if (options.light) break;
  }
}

Plan plan_sequences(const Oracle& oracle, const PlanOptions& options) {
  const Config& config = oracle.config();
  const std::vector<Batch>& samples = oracle.clean_run().scenario.batches;
  const auto generated = options.quick ? std::nullopt : generated_batches(oracle);
  const std::size_t fewest = generated ? 0 : 1;
  const auto sample_count = rc::gen::shrink(rc::gen::just(std::min(samples.size(), kMostSamples)),
                                            [fewest](std::size_t count) { return rc::shrink::towards(count, fewest); });
  const auto experiment = [&config, &samples](const std::vector<Move>& played, std::size_t count,
                                              const GeneratedBatches& more) {
    std::vector<Batch> batches(samples.begin(), samples.begin() + static_cast<std::ptrdiff_t>(count));
    batches.insert(batches.end(), more.batches.begin(), more.batches.end());
    Script script(config, std::move(batches));
    for (const Move& move : played) script.play(move);
    return Experiment{.scenario = script.finish(), .shapes = more.shapes};
  };
  const auto generator = rc::gen::apply(experiment, moves(config, options.quick), sample_count,
                                        generated.value_or(rc::gen::just(GeneratedBatches{})));
  Plan plan{.experiments = draw(generator, options, "sequences")};
  if (generated) add_kills_in_large_batch(plan, oracle, options);
  return plan;
}

Judgement judge_sequences(const History& history, const Oracle& oracle) {
  auto [judgement, departures_judged] = judge_steps(history, oracle);
  std::vector<Violation>& violations = judgement.violations;
  std::erase_if(violations, [&](const Violation& violation) { return oracle.config().waive.contains(violation.rule); });
  // What a reader sees during a run, and how long one may take, is promised for batches like the samples.
  const auto is_about_size = [](const Violation& each) {
    return each.rule == "atomicity" || each.cause == Cause::Hang;
  };
  if (std::ranges::any_of(violations, is_about_size) && records::large_batch_in(history.scenario, oracle))
    std::erase_if(violations, is_about_size);
  if (violations.size() > 1) violations.resize(1);
  // Each move stands by itself, so a sequence counts as far as it could be followed.
  if (departures_judged > 0) judgement.not_judged.reset();
  return judgement;
}

}  // namespace

extern const Check kSequences = {
    .id = "sequences", .plan = plan_sequences, .judge = judge_sequences, .refine = records::diagnose_lookback};

}  // namespace rerunproof::checks
