#include "scenarios/contract/machine.h"

#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <array>

#include "scenarios/contract/script.h"
#include "scenarios/property.h"

namespace rerunproof::contract {
namespace {

constexpr int kMostRequests = 6;
constexpr std::size_t kKeys = 6;  // Few, so that batches meet on them.
constexpr unsigned kCorrectionKey = 4000;
// A second, an hour, a day and a month apart.
constexpr std::array<std::int64_t, 8> kSeconds = {0, 1, 3'600, 14'400, 86'399, 86'400, 2'678'400, 2'678'401};

// The simplest first, since shrinking moves towards the start.
enum class Kind { Publish, Replay, ReplayRenamed, Reuse, Stray, Flawed, Kill, KillReplay };

using Published = std::vector<PlannedBatch>;

class Request : public rc::state::Command<Published, Script> {
 public:
  Request(Kind kind, PlannedBatch draft, std::size_t choice, const Mapping& mapping)
      : kind_(kind),
        draft_(std::move(draft)),
        choice_(choice),
        datasets_(mapping.datasets.size()),
        flaws_(flaw_count(mapping)) {}

  void checkPreconditions(const Published& published) const override { RC_PRE(!repeats_an_id() || !published.empty()); }

  void apply(Published& published) const override {
    if (!repeats_an_id() && kind_ != Kind::Flawed) published.push_back(subject(published));
  }

  void run(const Published& published, Script& script) const override {
    PlannedBatch draft = subject(published);
    switch (kind_) {
      case Kind::Publish:
        return script.publish(draft);
      case Kind::Replay:
        return script.replay(draft);
      case Kind::ReplayRenamed:
        return script.publish_renamed(draft);
      case Kind::Reuse:
        draft.changes.push_back({choice_ % datasets_, kCorrectionKey});
        return script.publish(draft);
      case Kind::Stray:
        return script.publish_with_stray(draft);
      case Kind::Flawed:
        return script.publish_flawed(draft, static_cast<Flaw>(choice_ % flaws_), choice_ / flaws_ % datasets_);
      case Kind::Kill:
      case Kind::KillReplay:
        return script.kill_and_retry(draft, {FaultKind::Kill, Aim::Somewhere, choice_});
    }
  }

 private:
  bool repeats_an_id() const {
    return kind_ == Kind::Replay || kind_ == Kind::ReplayRenamed || kind_ == Kind::Reuse || kind_ == Kind::KillReplay;
  }

  // A flawed attempt leaves its id free, so the next new batch takes it. Ids do not sort in the order of arrival.
  PlannedBatch subject(const Published& published) const {
    if (repeats_an_id()) return published[choice_ % published.size()];
    PlannedBatch draft = draft_;
    draft.id = "batch-" + std::to_string((published.size() * 7 + 5) % 11);
    return draft;
  }

  Kind kind_;
  PlannedBatch draft_;
  std::size_t choice_;
  std::size_t datasets_;
  unsigned flaws_;
};

using RequestPtr = std::shared_ptr<const rc::state::Command<Published, Script>>;

rc::Gen<std::size_t> below(std::size_t bound) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, bound));
}

rc::Gen<RequestPtr> requests(const Mapping& mapping, std::vector<Kind> kinds) {
  std::erase_if(kinds, [&](Kind kind) {
    if (kind == Kind::Reuse) return !mapping.claims(Capability::IdReuse);
    return (kind == Kind::Stray || kind == Kind::Flawed) && !mapping.claims(Capability::Manifest);
  });
  const std::size_t datasets = mapping.datasets.size();
  const auto change = rc::gen::apply(
      [](std::size_t dataset, std::size_t key, std::size_t second) {
        return Change{dataset, static_cast<unsigned>(key), kSeconds.at(second)};
      },
      below(datasets), below(kKeys), below(kSeconds.size()));
  const auto changes =
      rc::gen::resize(static_cast<int>(4 + 3 * datasets), rc::gen::container<std::vector<Change>>(change));
  return rc::gen::apply(
      [kinds, &mapping](std::size_t kind, std::vector<Change> records, std::size_t more_parts,
                        std::size_t choice) -> RequestPtr {
        const PlannedBatch draft{.changes = std::move(records), .parts = static_cast<unsigned>(1 + more_parts)};
        return std::make_shared<Request>(kinds[kind], draft, choice, mapping);
      },
      below(kinds.size()), changes, below(2), rc::gen::noShrink(below(1U << 15U)));
}

rc::Gen<Experiment> experiments(const Mapping& mapping, const std::vector<Kind>& kinds) {
  const rc::Gen<RequestPtr> request = requests(mapping, kinds);
  const auto commands = rc::state::gen::commands(Published{}, [request](const Published&) { return request; });
  // Shrinking may remove every command, and a scenario needs a step.
  const auto some =
      rc::gen::suchThat(rc::gen::resize(kMostRequests - 1, commands), [](const auto& all) { return !all.empty(); });
  return rc::gen::apply(
      [&mapping](const auto& all, std::size_t salt) {
        Script script(mapping, salt);
        rc::state::runAll(all, Published{}, script);
        return Experiment{script.scenario()};
      },
      some, rc::gen::shrink(rc::gen::noShrink(below(1U << 30U)), [](std::size_t salt) {
        return rc::seq::take(salt == 0 ? 0 : 1, rc::seq::just(std::size_t{0}));
      }));
}

}  // namespace

std::vector<Experiment> machine_experiments(const Mapping& mapping, const PlanOptions& options) {
  using enum Kind;
  std::vector<Experiment> all = draw(
      experiments(mapping, {Publish, Publish, Publish, Replay, ReplayRenamed, Reuse, Stray, Flawed}), options, "model");
  PlanOptions half = options;
  half.cases /= 2;
  const auto with_kills = experiments(mapping, {Publish, Replay, Reuse, Flawed, Kill, Kill, Kill, KillReplay});
  for (Experiment& experiment : draw(with_kills, half, "model with kills")) all.push_back(std::move(experiment));
  return all;
}

}  // namespace rerunproof::contract
