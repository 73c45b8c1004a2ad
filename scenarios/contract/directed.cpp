#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/contract_sizes.h"
#include "scenarios/contract/machine.h"
#include "scenarios/contract/script.h"
#include "scenarios/contract/values.h"

namespace rerunproof::contract {
namespace {

constexpr std::int64_t kDaySeconds = 86'400;
constexpr unsigned kMiddlingBatch = 12'000;
constexpr unsigned kManyFiles = 40;
// Each falls in another state. A sound publisher has fewer states than this, unless it has many side effects.
constexpr unsigned kKillsInLargeBatch = 12;

// The same keys and versions in every dataset.
PlannedBatch draft_of(const Mapping& mapping, const std::string& id,
                      const std::vector<std::pair<unsigned, std::int64_t>>& versions, unsigned parts = 1) {
  PlannedBatch draft{.id = id, .parts = parts};
  for (std::size_t dataset = 0; dataset < mapping.datasets.size(); ++dataset) {
    for (const auto& [key, second] : versions) draft.changes.push_back({dataset, key, second});
  }
  return draft;
}

PlannedBatch with_keys(const Mapping& mapping, const std::string& id, unsigned count, unsigned parts = 1) {
  std::vector<std::pair<unsigned, std::int64_t>> versions;
  for (unsigned key = 0; key < count; ++key) versions.emplace_back(key, key);
  return draft_of(mapping, id, versions, parts);
}

// Where two scenarios break a clause alike the first is shown, so the small ones come first.
class Director {
 public:
  Director(const Mapping& mapping, Salt salt)
      : mapping_(mapping),
        salt_(salt),
        first_(draft_of(mapping, "first", {{0, 40 * kDaySeconds}, {1, 40 * kDaySeconds + 1}})),
        late_(draft_of(mapping, "late", {{0, 0}, {2, kDaySeconds}})) {}

  std::vector<Experiment> experiments(unsigned cases) && {
    add_requests();
    if (mapping_.claims(Capability::Manifest)) add_flaws();
    add([&](Script& script) { script.kill_and_retry(first_, {FaultKind::Kill, Aim::Few, 2}); });
    add_extreme_values();
    add_extreme_keys();
    add_extreme_versions();
    if (mapping_.claims(Capability::Ledger) || mapping_.claims(Capability::IdReuse)) add_awkward_ids();
    add_long_texts();
    add([&](Script& script) { script.publish(with_keys(mapping_, "many-files", 2 * kManyFiles, kManyFiles)); });
    for (const unsigned batches : std::set{kFewestBatches, batches_in_longest_history(cases)}) add_history(batches);
    const unsigned most = records_in_largest_batch(cases);
    for (const unsigned records : std::set{kFewestRecords, std::min(kMiddlingBatch, most), most}) add_large(records);
    return std::move(experiments_);
  }

 private:
  template <typename Write>
  void add(const Write& write) {
    Script script(mapping_, salt_);
    write(script);
    if (!script.scenario().steps.empty()) experiments_.push_back({script.scenario()});
  }

  // Each column that is neither in the key nor the version.
  template <typename Visit>
  void for_each_value_column(const Visit& visit) const {
    for (std::size_t index = 0; index < mapping_.datasets.size(); ++index) {
      const Dataset& dataset = mapping_.datasets[index];
      for (const Column& column : dataset.columns) {
        if (!dataset.is_key(column.name) && column.name != dataset.version) visit(index, column);
      }
    }
  }

  void add_requests() {
    add([&](Script& script) {
      script.publish(first_);
      script.publish(late_);
      script.publish({.id = "empty"});
      script.publish(
          draft_of(mapping_, "mixed", {{1, 40 * kDaySeconds + 2}, {3, 9}, {3, 8}, {3, 9}, {0, 40 * kDaySeconds}}, 2));
    });
    add([&](Script& script) {
      script.publish(first_);
      script.replay(first_);
      script.publish_renamed(first_);
      script.publish({"same-records", first_.changes});
    });
    if (!mapping_.claims(Capability::IdReuse)) return;
    add([&](Script& script) {
      script.publish(first_);
      // One record of one dataset differs, and every size and count stays.
      for (std::size_t dataset = 0; dataset < mapping_.datasets.size(); ++dataset) {
        PlannedBatch other = first_;
        ++other.changes.at(2 * dataset + 1).second;
        script.publish(other);
      }
      script.publish({.id = first_.id});
      script.replay(first_);
    });
  }

  void add_flaws() {
    add([&](Script& script) { script.publish_with_stray(first_); });
    add([&](Script& script) {
      script.publish(first_);
      for (unsigned flaw = 0; flaw < flaw_count(mapping_); ++flaw)
        script.publish_flawed(late_, static_cast<Flaw>(flaw), flaw % mapping_.datasets.size());
      // Validation comes before the ledger, or this would pass for a replay.
      script.publish_missing_a_file(first_);
      script.publish(late_);
    });
    add([&](Script& script) {
      script.publish_flawed(with_keys(mapping_, "altered-at-its-end", kFewestRecords), Flaw::AlteredFile, 0);
    });
    if (mapping_.version < 2) return;
    add([&](Script& script) {
      std::set<Type> tried;
      for_each_value_column([&](std::size_t dataset, const Column& column) {
        if (tried.insert(column.type).second) script.publish_flawed(late_, Flaw::WrongType, dataset, column.name);
      });
    });
  }

  // Each value is inserted with a new key, and also replaces another.
  void add_extreme_values() {
    add([&](Script& script) {
      for (const unsigned turn : {0U, 1U}) {
        std::map<std::pair<std::size_t, unsigned>, Change> records;
        for_each_value_column([&](std::size_t dataset, const Column& column) {
          const std::vector<std::string> values = extreme_values(column);
          for (unsigned key = 0; key < values.size(); ++key) {
            Change& change = records.try_emplace({dataset, key}, Change{dataset, key, turn}).first->second;
            change.given[column.name] = values[(key + turn) % values.size()];
          }
        });
        PlannedBatch draft{.id = turn == 0 ? "extreme-values" : "extreme-updates"};
        for (const auto& [place, change] : records) draft.changes.push_back(change);
        script.publish(draft);
      }
    });
  }

  void add_extreme_keys() {
    add([&](Script& script) {
      for (const std::int64_t second : {0, 1}) {
        PlannedBatch draft{.id = second == 0 ? "extreme-keys" : "extreme-keys-again"};
        for (std::size_t index = 0; index < mapping_.datasets.size(); ++index) {
          const Dataset& dataset = mapping_.datasets[index];
          for (const std::string& name : dataset.key) {
            for (const std::string& value : extreme_keys(dataset.columns[dataset.index_of(name)]))
              draft.changes.push_back({index, 0, second, {{name, value}}});
          }
        }
        script.publish(draft);
      }
    });
  }

  // One key takes each version in turn. Then all come again, late and spelt another way, and none may win.
  void add_extreme_versions() {
    std::vector<PlannedBatch> drafts;
    PlannedBatch again{.id = "versions-again"};
    for (std::size_t index = 0; index < mapping_.datasets.size(); ++index) {
      const Dataset& dataset = mapping_.datasets[index];
      const Column& column = dataset.columns[dataset.index_of(dataset.version)];
      const std::vector<std::string> versions = extreme_versions(column);
      const std::vector<std::string> respelt = extreme_versions(column, 2);
      for (unsigned rank = 0; rank < versions.size(); ++rank) {
        if (drafts.size() == rank) drafts.push_back({.id = fmt::format("version-{}", rank + 1)});
        for (const unsigned key : {0U, rank + 1})
          drafts[rank].changes.push_back({index, key, rank, {{column.name, versions[rank]}}});
        again.changes.push_back({index, 0, rank, {{column.name, respelt[rank]}}});
        again.changes.push_back({index, rank + 2, rank, {{column.name, versions[rank]}}});
      }
    }
    add([&](Script& script) {
      for (const PlannedBatch& draft : drafts) script.publish(draft);
      script.publish(again);
    });
  }

  // Ids that a cast, a collation, a pattern or a narrow column would take for one another.
  void add_awkward_ids() {
    const std::string stem(kLongId - 1, 'i');
    std::vector<std::string> ids = {"7", "007", "load-a.1", "load-a", "LOAD-A", "load_a", stem + "1", stem + "2"};
    if (mapping_.version > 1) ids.insert(ids.begin(), "it's 100% größe 雲");
    add([&](Script& script) {
      PlannedBatch draft;
      for (unsigned key = 0; key < ids.size(); ++key) script.publish(draft = draft_of(mapping_, ids[key], {{key, 0}}));
      script.replay(draft);
    });
  }

  void add_long_texts() {
    PlannedBatch draft{.id = "long-text"};
    for_each_value_column([&](std::size_t dataset, const Column& column) {
      const auto key = static_cast<unsigned>(draft.changes.size());
      if (column.type == Type::Text)
        draft.changes.push_back({dataset, key, 0, {{column.name, long_text_value(column, kLongText)}}});
    });
    if (!draft.changes.empty()) add([&](Script& script) { script.publish(draft); });
  }

  // For whatever keeps only so many batches, versions or days. A longer history shares the runs of a shorter one.
  void add_history(unsigned batches) {
    const auto nth = [&](unsigned day) {
      return draft_of(mapping_, fmt::format("day-{}", day + 1), {{day % 8 == 1 ? day : 0, day * kDaySeconds}});
    };
    add([&](Script& script) {
      for (unsigned day = 0; day < batches; ++day) script.publish(nth(day));
      script.replay(nth(0));
      if (mapping_.claims(Capability::IdReuse)) script.publish({nth(0).id, late_.changes});
      script.publish(late_);
    });
  }

  // A loader that commits every so many rows is atomic on any batch that is smaller.
  void add_large(unsigned records) {
    PlannedBatch large = with_keys(mapping_, fmt::format("{}-records", records), kFewestRecords);
    for (unsigned key = kFewestRecords; key < records; ++key) large.changes.push_back({0, key, key});
    add([&](Script& script) { script.publish(large); });
    experiments_.push_back(experiments_.back());
    experiments_.back().scenario.steps.back().fault = {FaultKind::Kill, Aim::Few, kKillsInLargeBatch};
  }

  const Mapping& mapping_;
  const Salt salt_;
  const PlannedBatch first_;
  const PlannedBatch late_;
  std::vector<Experiment> experiments_;
};

}  // namespace

std::vector<Experiment> directed_experiments(const Mapping& mapping, const PlanOptions& options) {
  return Director(mapping, DigestBuilder().add(options.seed).finish().low | 1U).experiments(options.cases);
}

}  // namespace rerunproof::contract
