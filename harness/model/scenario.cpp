#include "model/scenario.h"

#include <algorithm>

namespace rerunproof {

std::vector<Batch> sample_batches(const Config& config) {
  std::vector<Batch> batches;
  for (const BatchSpec& spec : config.batches) {
    batches.push_back({.id = spec.id, .input = spec.input, .sample = spec.input.empty() ? "" : spec.id, .at = spec.at});
  }
  return batches;
}

const Command& command_of(const Config& config, Stage stage) {
  switch (stage) {
    case Stage::Setup:
      return config.setup;
    case Stage::Deliver:
      return config.deliver;
    case Stage::Extract:
      return config.extract;
    case Stage::Previous:
      return config.previous;
    case Stage::Rebuild:
      return config.rebuild;
    case Stage::Run:
      break;
  }
  return config.run;
}

Digest digest_of(const Batch& batch) {
  DigestBuilder parts;
  parts.add(batch.id).add(batch.input).add(batch.sample);
  parts.add(static_cast<std::uint64_t>(batch.edit.kind)).add(batch.edit.file);
  for (const auto& [path, content] : batch.files) parts.add(path).add(digest_of(content));
  return parts.finish();
}

Scenario clean_scenario(const std::vector<Batch>& batches) {
  Scenario scenario;
  for (const Batch& batch : batches) {
    const auto known = std::find(scenario.batches.begin(), scenario.batches.end(), batch);
    scenario.steps.push_back({.batch = static_cast<std::size_t>(known - scenario.batches.begin())});
    if (known == scenario.batches.end()) scenario.batches.push_back(batch);
  }
  return scenario;
}

}  // namespace rerunproof
