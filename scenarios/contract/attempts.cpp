#include "scenarios/contract/attempts.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "model/sha256.h"

namespace rerunproof::contract {
namespace {
using Json = nlohmann::ordered_json;

constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kDay = 24 * kHour;
constexpr unsigned kNewKeysInSample = 3;

constexpr std::array<std::int64_t, 5> kAwkwardNumbers = {0, -1, 2'147'483'648, -4'294'967'297, 9'007'199'254'740'993};
constexpr std::array<const char*, 9> kAwkwardTexts = {"",
                                                      "NULL",
                                                      "007",
                                                      " padded ",
                                                      "O'Dell \"quoted\"",
                                                      "back\\slash %s ?",
                                                      "two\nlines\ttab",
                                                      "Größe 雲 🙂",
                                                      "a\u2028b"};

std::string time_at(std::int64_t second) {
  return format_instant(*parse_instant("2026-03-01") + std::chrono::seconds(second));
}

std::string date_at(std::uint64_t day) { return time_at(static_cast<std::int64_t>(day) * kDay).substr(0, 10); }

// With several key columns, neighbouring keys agree in all but one.
Json key_value(const Dataset& dataset, const Column& column, unsigned key, Salt salt) {
  const bool is_first = column.name == dataset.key.front();
  const unsigned part = dataset.key.size() == 1 ? key : is_first ? key / 2 : key % 2;
  const std::uint64_t number = 1001 + salt % 9000 * 10 + part;
  return column.type == Type::Integer ? Json(number) : Json(fmt::format("K-{}", number));
}

Json other_value(const Column& column, const Change& change, Salt salt) {
  DigestBuilder seed;
  seed.add(salt).add(column.name).add(change.key).add(static_cast<std::uint64_t>(change.second));
  const auto [choice, number] = seed.finish();
  const bool is_awkward = salt != 0 && choice % 3 == 0;
  if (column.nullable && (salt == 0 ? change.key % 3 == 1 : choice % 4 == 1)) return nullptr;
  switch (column.type) {
    case Type::Integer:
      return is_awkward ? kAwkwardNumbers.at(number % kAwkwardNumbers.size())
                        : static_cast<std::int64_t>(100 + number % 90'000);
    case Type::Text:
      return is_awkward ? kAwkwardTexts.at(number % kAwkwardTexts.size())
                        : fmt::format("{} {}", column.name, number % 1000);
    case Type::Date:
      // Mostly a key keeps its date, which may be its partition, from one version to the next.
      return date_at(is_awkward ? number % 40 : change.key / kNewKeysInSample % 40);
    default:
      break;
  }
  return time_at(static_cast<std::int64_t>(number % (3 * kDay)));
}

std::string line_of(const Dataset& dataset, const Change& change, Salt salt) {
  Json record = Json::object();
  for (const Column& column : dataset.columns) {
    record[column.name] = dataset.is_key(column.name)      ? key_value(dataset, column, change.key, salt)
                          : column.name == dataset.version ? Json(time_at(change.second))
                                                           : other_value(column, change, salt);
  }
  return record.dump(-1, ' ', /*ensure_ascii=*/change.key % 2 == 1) + "\n";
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
