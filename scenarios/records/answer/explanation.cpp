#include "scenarios/records/answer/explanation.h"

#include <algorithm>
#include <set>

#include "model/error.h"
#include "scenarios/planning.h"
#include "scenarios/records/answer/audit.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

bool is_about_rows(Cause cause) {
  constexpr Cause plain[] = {Cause::DoubledRows,      Cause::LostRows,      Cause::ChangedRows,
                             Cause::OldOverwritesNew, Cause::BatchBoundary, Cause::MissingKeys,
                             Cause::DoubledKey,       Cause::StaleVersion,  Cause::WrongValues};
  return std::ranges::count(plain, cause) > 0;
}

// What one key's records suggest, given how many live rows it should have and has.
std::optional<Cause> cause_for_key(const KeyAnswer& key, std::size_t expected, std::size_t actual, const Answer& answer,
                                   const Profile& profile) {
  const auto is_in_uneven_batch = [&](const SentRecord& record) { return answer.is_uneven(record.batch); };
  if (is_won_by_tie(key)) return Cause::TieOrder;
  if (key.fate == KeyAnswer::Fate::Gone && key.winner().is_delete && expected != actual) return Cause::RevivedDelete;
  if (key.fate == KeyAnswer::Fate::Live && key.was_gone && !profile.whole && expected != actual)
    return Cause::ReturnLost;
  if (std::ranges::any_of(key.sent, &SentRecord::lacks_version) && actual <= expected) return Cause::NullVersion;
  const bool came_in_order = std::ranges::is_sorted(key.sent, {}, &SentRecord::version);
  if (profile.sparsest && expected == actual && came_in_order && std::ranges::any_of(key.sent, is_in_uneven_batch))
    return Cause::FieldsErased;
  return std::nullopt;
}

std::vector<Row> comparable_rows(const KeyedTable& table, const std::vector<const Row*>& rows, const Names& unseen) {
  std::vector<Row> kept;
  for (const Row* row : rows) {
    Row& cells = kept.emplace_back();
    for (const std::string& column : table.columns) {
      if (std::ranges::count(unseen, column) == 0) cells.push_back(table.cell(*row, column));
    }
  }
  std::ranges::sort(kept);
  return kept;
}

std::optional<Cause> cause_shared_by_keys(const Violation& violation, const History& history, const Oracle& oracle) {
  if (!violation.expected || !violation.actual || violation.actual->unreadable) return std::nullopt;
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const bool has_null_versions = profile->version && profile->columns[*profile->version].nullable;
  if (profile->deleted.empty() && profile->tie_breakers.empty() && !profile->sparsest && !has_null_versions)
    return std::nullopt;
  const KeyedTable expected = read_keyed_table(*violation.expected, {violation.relation}, oracle);
  const KeyedTable actual = read_keyed_table(*violation.actual, {violation.relation}, oracle);
  Answer answer(*profile);
  answer.add_published(history, violation.step, oracle);
  const LiveRows live(*profile, expected.rows.empty() ? actual : expected);
  std::set<std::optional<Cause>> causes;
  for (const auto& [plain, key] : answer.keys()) {
    const std::vector<Row> wanted = comparable_rows(expected, live.of(expected, plain, key), violation.unseen_columns);
    const std::vector<Row> found = comparable_rows(actual, live.of(actual, plain, key), violation.unseen_columns);
    if (wanted != found) causes.insert(cause_for_key(key, wanted.size(), found.size(), answer, *profile));
  }
  if (causes.size() != 1) return std::nullopt;
  // A batch that is run again is no other cut, and after a fault a key may be wrong for any reason.
  const bool was_struck =
      std::ranges::any_of(history.scenario.steps, [](const Step& step) { return bool(step.fault); });
  const bool is_recut = !history.scenario.reference.empty();
  const std::optional<Cause> cause = *causes.begin();
  return (was_struck && cause != Cause::RevivedDelete) || (!is_recut && cause == Cause::FieldsErased) ? std::nullopt
                                                                                                      : cause;
}

bool is_on_a_clock_night(const History& history, const Oracle& oracle) {
  const Source source = probe_source(oracle);
  const std::size_t generated = history.scenario.batches.size() - source.profile->batches.size();
  return std::ranges::any_of(clock_nights(source, false), [&](const ClockNight& night) {
    if (night.draft.size() != generated ||
        batches_of(*source.profile, night.draft).back() != history.scenario.batches.back())
      return false;
    const auto ordinary = oracle.clean(after_samples(oracle.config(), batches_of(*source.profile, night.week_later)));
    return ordinary->succeeded() && !audit_of(*ordinary, oracle);
  });
}

std::optional<Cause> closer_cause_of(const Violation& violation, const History& history, const Oracle& oracle) {
  const Batch& batch = history.scenario.batches[history.scenario.steps[violation.step].batch];
  if (violation.cause == Cause::ReuseMixed || violation.cause == Cause::ReuseIgnored) {
    const bool has_more = violation.expected && violation.actual &&
                          relation_in(*violation.actual, violation.relation).rows >
                              relation_in(*violation.expected, violation.relation).rows;
    const bool replaces = oracle.config().promises.on_reuse == OnReuse::Replace;
    return has_more && replaces && batch.sample.empty() ? std::optional(Cause::LeftoverRows) : std::nullopt;
  }
  if (!is_about_rows(violation.cause) || violation.relation.empty()) return std::nullopt;
  // Shrinking has tried a small batch, and that went well.
  if (large_batch_in(history.scenario, oracle)) return Cause::ChunkBoundary;
  if (violation.rule != "completeness") return cause_shared_by_keys(violation, history, oracle);
  return batch.sample.empty() && is_on_a_clock_night(history, oracle) ? std::optional(Cause::ClockChange)
                                                                      : std::nullopt;
}

bool depends_on_arrival(const Violation& violation, const History& history, const Oracle& oracle) {
  const Config& config = oracle.config();
  if (config.promises.order == BatchOrder::Arrival || !violation.actual || !is_about_rows(violation.cause))
    return false;
  if (violation.rule != "rebatch" && keeps_arrival_order(history.scenario)) return false;
  Names own = relation_in(*violation.actual, violation.relation).columns;
  if (!config.records) return looks_like_history(own);
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  std::erase_if(own,
                [&](const std::string& column) { return find_column(profile->samples.columns, column).has_value(); });
  return profile->whole || looks_like_history(own);
}

}  // namespace

void explain_by_records(Violation& violation, const History& history, const Oracle& oracle) {
  const Config& config = oracle.config();
  if (!violation.fix.empty() || (config.records && config.records->has_model)) return;
  try {
    if (depends_on_arrival(violation, history, oracle)) {
      violation.fix =
          "This looks like a snapshot, whose rows depend on when the source was seen. If that is meant, set "
          "`promises.order: arrival`. If not, build it from the records' own versions, whatever order they come in.";
    } else if (config.records) {
      violation.closer_cause = closer_cause_of(violation, history, oracle);
    }
  } catch (const CannotGenerate&) {
    return;
  } catch (const UsageError&) {
    // The checks that need the samples say what is wrong with them. This finding stands without.
    return;
  }
}

}  // namespace rerunproof::records
