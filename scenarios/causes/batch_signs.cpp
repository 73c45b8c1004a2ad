#include "scenarios/causes/batch_signs.h"

#include <algorithm>
#include <set>

#include "scenarios/records/learn/profile.h"

namespace rerunproof {
namespace {

using records::RecordValue;

struct RecutBatch {
  std::shared_ptr<const records::Profile> profile;
  std::vector<std::vector<RecordValue>> sent;
};

// The batches of a scenario that goes wrong only because of how its records are cut or ordered.
std::vector<RecutBatch> recut_batches(const Evidence& evidence) {
  const Scenario& scenario = evidence.history.scenario;
  std::vector<RecutBatch> batches;
  if (evidence.violation.rule != "rebatch" || scenario.reference.empty() || scenario.records != 0) return batches;
  const auto profile = records::profile_of(evidence.oracle);
  for (const Batch& batch : scenario.batches) {
    if (batch.sample.empty())
      batches.push_back({profile, records::records_in(batch, profile->samples, evidence.oracle)});
  }
  return batches;
}

bool has_uneven_fields(const RecutBatch& batch) {
  const auto is_absent = [](const RecordValue& value) { return value.kind == RecordValue::Kind::Absent; };
  return std::ranges::any_of(batch.sent, [&](const std::vector<RecordValue>& record) {
    return !std::ranges::equal(record, batch.sent.front(), {}, is_absent, is_absent);
  });
}

bool gains_a_null(const RowChange& row) {
  for (std::size_t i = 0; row.actual && i < row.actual->size(); ++i) {
    if ((*row.actual)[i].kind == CellKind::Null && (!row.expected || (*row.expected)[i].kind != CellKind::Null))
      return true;
  }
  return false;
}

}  // namespace

bool is_padded_with_nulls(const Evidence& evidence) {
  const RowDiff& diff = evidence.diff;
  if (diff.samples.empty() || diff.doubled > 0 || !std::ranges::all_of(diff.samples, gains_a_null)) return false;
  // A second row of a key is a doubled key, whatever it holds.
  return (diff.extra == 0 || !evidence.key.empty()) && std::ranges::any_of(recut_batches(evidence), has_uneven_fields);
}

bool is_lost_after_null_versions(const Evidence& evidence) {
  return std::ranges::any_of(recut_batches(evidence), [&](const RecutBatch& batch) {
    const records::Profile& profile = *batch.profile;
    if (!profile.version) return false;
    const std::size_t key = profile.key.front();
    std::set<std::string> followers;
    bool has_met_a_null = false;
    for (const std::vector<RecordValue>& record : batch.sent) {
      if (record[*profile.version].is_null()) {
        has_met_a_null = true;
      } else if (has_met_a_null) {
        followers.insert(record[key].text);
      }
    }
    const std::vector<Cell> lost = evidence.missing_cells(profile.columns[key].name);
    return !lost.empty() && std::ranges::all_of(lost, [&](const Cell& cell) { return followers.contains(cell.text); });
  });
}

std::string column_cut_at_midnight(const Evidence& evidence) {
  constexpr std::size_t kDateLength = 10;
  const auto is_past_midnight = [](const Cell& cell) {
    return has_match(cell.text, R"(\A\d{4}-\d\d-\d\d[ T](?!00:00(:00)?(?![:\d]))\d\d:)");
  };
  for (const std::string& column : evidence.diff.columns) {
    const std::vector<Cell> lost = evidence.missing_cells(column);
    if (lost.empty()) continue;
    const std::string day = lost.front().text.substr(0, kDateLength);
    const auto is_in_the_day = [&](const Cell& cell) { return cell.text.starts_with(day) && is_past_midnight(cell); };
    if (!std::ranges::all_of(lost, is_in_the_day)) continue;
    const std::vector<Cell> stored = evidence.cells_in(*evidence.result().after, column);
    const auto is_beyond = [&](const Cell& cell) {
      return is_in_the_day(cell) || cell.text.substr(0, kDateLength) > day;
    };
    if (!stored.empty() && std::ranges::none_of(stored, is_beyond)) return column;
  }
  return "";
}

}  // namespace rerunproof
