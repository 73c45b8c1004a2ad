#include "scenarios/property.h"

#include <rapidcheck/Random.h>

#include <memory>

namespace rerunproof {
namespace {

Experiment shrinkable_experiment(const rc::Shrinkable<Experiment>& shrinkable) {
  Experiment experiment = shrinkable.value();
  experiment.shrinks = [shrinkable]() -> Shrinks {
    auto candidates = std::make_shared<rc::Seq<rc::Shrinkable<Experiment>>>(shrinkable.shrinks());
    return [candidates]() -> std::optional<Experiment> {
      const auto next = candidates->next();
      if (!next) return std::nullopt;
      return shrinkable_experiment(*next);
    };
  };
  return experiment;
}

}  // namespace

std::vector<Experiment> draw(const rc::Gen<Experiment>& generator, const PlanOptions& options,
                             std::string_view stream) {
  const Digest key = DigestBuilder().add(options.seed).add(stream).finish();
  rc::Random random(rc::Random::Key{{key.high, key.low, 0, 0}});
  std::vector<Experiment> experiments;
  for (std::uint64_t i = 0; i < options.cases; ++i) {
    // The first is of full size, and the others grow towards that.
    const std::uint64_t step = options.light ? i : i + 1;
    const int size = i == 0 ? rc::kNominalSize : static_cast<int>(rc::kNominalSize * step / options.cases);
    experiments.push_back(shrinkable_experiment(generator(random.split(), size)));
  }
  return experiments;
}

}  // namespace rerunproof
