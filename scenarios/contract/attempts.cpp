#include "scenarios/contract/attempts.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/sha256.h"
#include "scenarios/contract/values.h"

namespace rerunproof::contract {
namespace {
using Json = nlohmann::ordered_json;

constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kDay = 24 * kHour;
constexpr unsigned kNewKeysInSample = 3;

// With several key columns, neighbouring keys agree in all but one.
std::string key_value(const Dataset& dataset, const Column& column, unsigned key, Salt salt) {
  const bool is_first = column.name == dataset.key.front();
  const unsigned part = dataset.key.size() == 1 ? key : is_first ? key / 2 : key % 2;
  const std::uint64_t number = 1001 + salt % 9000 * 10 + part;
  return column.type == Type::Integer ? std::to_string(number) : fmt::format("\"K-{}\"", number);
}

std::string version_value(const Column& column, const Change& change, Salt salt) {
  if (column.type == Type::Integer) return std::to_string(change.second + 1);
  const std::uint64_t variant = salt == 0 ? 0 : salt + change.key + static_cast<std::uint64_t>(change.second);
  return instant_value(column, instant_at(change.second), variant);
}

std::string other_value(const Column& column, const Change& change, Salt salt) {
  DigestBuilder seed;
  seed.add(salt).add(column.name).add(change.key).add(static_cast<std::uint64_t>(change.second));
  const auto [choice, number] = seed.finish();
  if (column.nullable && (salt == 0 ? change.key % 3 == 1 : choice % 4 == 1)) return "null";
  if (salt != 0 && choice % 3 == 0) return awkward_value(column, number);
  // Mostly a key keeps its date, which may be its partition, from one version to the next.
  return plain_value(column, column.type == Type::Date ? change.key / kNewKeysInSample : number);
}

std::string value_in(const Dataset& dataset, const Column& column, const Change& change, Salt salt) {
  if (const auto given = change.given.find(column.name); given != change.given.end()) return given->second;
  if (dataset.is_key(column.name)) return key_value(dataset, column, change.key, salt);
  return column.name == dataset.version ? version_value(column, change, salt) : other_value(column, change, salt);
}

// Every other record escapes what is not ASCII.
std::string line_of(const Dataset& dataset, const Change& change, Salt salt) {
  const auto is_wide = [](unsigned char byte) { return byte >= 0x80; };
  std::string line;
  for (const Column& column : dataset.columns) {
    std::string value = value_in(dataset, column, change, salt);
    if (change.key % 2 == 1 && column.type == Type::Text && std::ranges::any_of(value, is_wide))
      value = Json::parse(value).dump(-1, ' ', /*ensure_ascii=*/true);
    line.append(line.empty() ? "{\"" : ",\"").append(column.name).append("\":").append(value);
  }
  return line + "}\n";
}

}  // namespace

Files data_files(const Mapping& mapping, const std::vector<Change>& changes, Salt salt, unsigned parts) {
  const auto path = [&](std::size_t dataset, unsigned part) {
    return fmt::format("{}/part-{:05}.jsonl", mapping.datasets.at(dataset).name, part);
  };
  Files files;
  for (std::size_t dataset = 0; dataset < mapping.datasets.size(); ++dataset) {
    for (unsigned part = 0; part < parts; ++part) files[path(dataset, part)];
  }
  std::vector<unsigned> dealt(mapping.datasets.size());
  for (const Change& change : changes) {
    files[path(change.dataset, dealt.at(change.dataset)++ % parts)] +=
        line_of(mapping.datasets[change.dataset], change, salt);
  }
  return files;
}

Files sample_files(const Mapping& mapping, std::size_t index) {
  const auto day = static_cast<unsigned>(index);
  std::vector<Change> changes;
  for (std::size_t dataset = 0; dataset < mapping.datasets.size(); ++dataset) {
    for (unsigned i = 0; i < kNewKeysInSample; ++i) {
      changes.push_back({dataset, day * kNewKeysInSample + i, day * kDay + (8 + i) * kHour + 61 * (i + 1)});
    }
    if (day > 0) changes.push_back({dataset, (day - 1) * kNewKeysInSample, day * kDay + 15 * kHour + 7});
  }
  return data_files(mapping, changes, 0);
}

Files sealed(Files files) {
  if (files.contains(kManifest)) return files;
  Json listed = Json::array();
  for (const auto& [path, content] : files) {
    listed.push_back({{"dataset", path.substr(0, path.find('/'))},
                      {"path", path},
                      {"bytes", content.size()},
                      {"rows", std::ranges::count(content, '\n')},
                      {"sha256", sha256_of(content)}});
  }
  files[kManifest] = Json{{"version", kManifestVersion}, {"files", listed}}.dump() + "\n";
  return files;
}

}  // namespace rerunproof::contract
