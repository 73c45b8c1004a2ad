#include "reports/gate/index.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>

#include "model/error.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr unsigned kIndexVersion = 1;

}  // namespace

IndexVerdict verdict_of(const IndexedPipeline& pipeline) {
  if (!pipeline.report) return pipeline.is_broken ? IndexVerdict::Broken : IndexVerdict::Inconclusive;
  if (pipeline.report->verdict == Verdict::Fail) return IndexVerdict::Fail;
  return pipeline.report->verdict == Verdict::Pass ? IndexVerdict::Pass : IndexVerdict::Inconclusive;
}

IndexVerdict verdict_of(const Index& index) {
  IndexVerdict worst = index.pipelines.empty() ? IndexVerdict::Inconclusive : IndexVerdict::Pass;
  for (const IndexedPipeline& pipeline : index.pipelines) worst = std::min(worst, verdict_of(pipeline));
  return worst;
}

std::string index_verdict_name(IndexVerdict verdict) {
  return std::array{"fail", "broken", "inconclusive", "pass"}.at(static_cast<std::size_t>(verdict));
}

int exit_status(IndexVerdict verdict) { return std::array{1, 2, 3, 0}.at(static_cast<std::size_t>(verdict)); }

bool is_pipeline_name(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return letter > 0x7f || std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && !name.starts_with('.') && std::ranges::all_of(name, is_plain) && printable(name) == name;
}

Duration share_of_budget(Duration budget, Duration spent, std::ptrdiff_t sharing, std::ptrdiff_t waiting) {
  return std::max((budget - spent) / std::max<std::ptrdiff_t>(waiting, 1),
                  budget / std::max<std::ptrdiff_t>(sharing, 1));
}

std::string render_index_json(const Index& index) {
  nlohmann::ordered_json pipelines = nlohmann::ordered_json::array();
  for (const IndexedPipeline& pipeline : index.pipelines) {
    nlohmann::ordered_json entry = {{"name", pipeline.name},
                                    {"config", bytes_to_utf8(pipeline.config)},
                                    {"verdict", index_verdict_name(verdict_of(pipeline))}};
    if (pipeline.report) entry["report"] = pipeline.name + "/report.json";
    if (!pipeline.report) entry["error"] = bytes_to_utf8(pipeline.error);
    pipelines.push_back(std::move(entry));
  }
  const nlohmann::ordered_json whole = {{"index_version", kIndexVersion},
                                        {"harness_version", index.harness_version},
                                        {"verdict", index_verdict_name(verdict_of(index))},
                                        {"pipelines", std::move(pipelines)}};
  return whole.dump(2) + "\n";
}

std::vector<IndexedPipeline> parse_index(std::string_view text, const std::string& file) {
  const auto refusal = [&](const std::string& cause) { return UsageError(printable(file + ": " + cause)); };
  try {
    const nlohmann::json whole = nlohmann::json::parse(text);
    if (whole.at("index_version").get<unsigned>() > kIndexVersion) throw refusal("is from a newer rerunproof");
    std::vector<IndexedPipeline> pipelines;
    for (const nlohmann::json& entry : whole.at("pipelines")) {
      IndexedPipeline pipeline{.name = entry.at("name").get<std::string>(),
                               .config = utf8_to_bytes(entry.at("config").get<std::string>()),
                               .error = utf8_to_bytes(entry.value("error", "")),
                               .is_broken = entry.at("verdict") == index_verdict_name(IndexVerdict::Broken)};
      if (!is_pipeline_name(pipeline.name) || std::ranges::count(pipelines, pipeline.name, &IndexedPipeline::name) > 0)
        throw refusal("'" + pipeline.name + "' is not the name of a pipeline's own folder");
      pipelines.push_back(std::move(pipeline));
    }
    if (pipelines.empty()) throw refusal("lists no pipeline");
    return pipelines;
  } catch (const nlohmann::json::exception& error) {
    throw refusal(std::string("is no index of pipelines: ") + error.what());
  }
}

}  // namespace rerunproof
