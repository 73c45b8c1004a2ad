// The RapidCheck generators over drafts: the only file here that includes the library.
#include <rapidcheck.h>

#include "scenarios/generated.h"
#include "scenarios/property.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"

namespace rerunproof {
namespace records {
namespace {

// Shrinks as a draft does, and is spelt out only when asked for.
template <typename T>
rc::Shrinkable<T> shrinkable_of(const std::shared_ptr<const Profile>& profile, const DraftSeries& draft,
                                std::size_t fewest_batches, const std::function<T(const DraftSeries&)>& convert) {
  return rc::shrinkable::lambda(
      [=] { return convert(draft); },
      [=] {
        return rc::seq::map(
            rc::seq::fromContainer(smaller_drafts(*profile, draft, fewest_batches)),
            [=](const DraftSeries& smaller) { return shrinkable_of(profile, smaller, fewest_batches, convert); });
      });
}

// At RapidCheck's nominal size, every story is told.
DraftSeries draw_draft(const Source& source, rc::Random random, int size) {
  const Pick pick = [&](std::uint64_t bound) {
    return rc::gen::inRange<std::uint64_t>(0, bound)(random.split(), rc::kNominalSize).value();
  };
  return compose_draft(*source.profile, source.features, 20 + 80 * size / rc::kNominalSize, pick);
}

}  // namespace

std::vector<Experiment> draw_experiments(const Source& source, const ToExperiment& convert, const PlanOptions& options,
                                         std::string_view stream) {
  const rc::Gen<Experiment> generator = [=](const rc::Random& random, int size) {
    return shrinkable_of(source.profile, draw_draft(source, random, size), 1, convert);
  };
  return draw(generator, options, stream);
}

Experiment shrinkable_experiment(const std::shared_ptr<const Profile>& profile, const DraftSeries& draft,
                                 const ToExperiment& convert) {
  const rc::Gen<Experiment> generator = [=](const rc::Random&, int) {
    return shrinkable_of(profile, draft, 1, convert);
  };
  return draw(generator, {.cases = 1}, {}).front();
}

}  // namespace records

std::optional<rc::Gen<GeneratedBatches>> generated_batches(const Oracle& oracle) {
  using namespace records;
  Source source;
  try {
    source = source_for(oracle);
  } catch (const CannotGenerate&) {
    return std::nullopt;
  }
  // Whether an empty batch can be late is anyone's guess, and a pipeline is free to refuse one.
  const Batch empty = batch_of(*source.profile, {});
  const bool takes_empty = oracle.config().promises.on_late == OnLate::Apply &&
                           oracle.clean(after_samples(oracle.config(), {empty}))->succeeded();
  const std::function convert = [profile = source.profile](const DraftSeries& draft) {
    return GeneratedBatches{batches_of(*profile, draft), shapes_in(*profile, draft)};
  };
  return rc::Gen<GeneratedBatches>([=](const rc::Random& random, int size) {
    DraftSeries draft = draw_draft(source, random, size);
    if (!takes_empty) std::erase_if(draft, [](const DraftBatch& batch) { return batch.records.empty(); });
    return shrinkable_of(source.profile, draft, 2, convert);
  });
}

}  // namespace rerunproof
