#include "model/scenario.h"

#include <algorithm>

#include "model/text.h"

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

bool delivers(const Config& config) { return config.deliver || cut_delivers(config); }
bool cut_delivers(const Config& config) { return config.cut && config.cut->is_delivered; }

bool mentions(const Config& config, const std::string& placeholder) {
  std::string text = config.raw;
  for (const Command* command : {&config.run, &config.extract, &config.deliver}) text += join(command->words, " ");
  for (const auto& [name, value] : config.env) text += value;
  return text.find("{" + placeholder + "}") != std::string::npos ||
         lower_case(text).find("rerunproof_" + placeholder) != std::string::npos;
}

std::vector<RecordsSpec> all_records(const Config& config) {
  std::vector<RecordsSpec> all = config.more_records;
  if (config.records) all.insert(all.begin(), *config.records);
  return all;
}

std::vector<TargetSpec> databases_beside_targets(const Config& config) {
  if (!config.cut || config.cut->database_kind.empty()) return {};
  if (std::ranges::count(config.targets, config.cut->database, &TargetSpec::location) > 0) return {};
  return {{config.cut->database_kind, config.cut->database}};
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
