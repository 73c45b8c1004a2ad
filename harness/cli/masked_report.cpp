#include "cli/masked_report.h"

#include <set>

#include "model/text.h"
#include "reports/json_fields.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace {

constexpr std::size_t kShortestSecretNumber = 8;

// Visits each member that report.json has, so that a new one is masked unless it is listed here.
class Masker {
 public:
  void operator()(std::string_view member, auto& value) {
    // The harness makes these itself, and reads them back.
    static const std::set<std::string_view> exact = {"id",       "rule",        "cause",          "case",
                                                     "replay",   "started",     "working_folder", "harness_version",
                                                     "checksum", "plan_digest", "batches_digest", "run"};
    static const std::set<std::string_view> names = {
        "key", "name",   "relation", "columns", "key_columns", "changed_columns", "sample_columns", "summary",
        "fix", "enable", "clean_up", "batch",   "moment",      "lost_checks",     "check"};
    if (exact.contains(member)) return;
    is_name_ = names.contains(member);
    mask(value);
  }
  void required(std::string_view member, auto& value) { (*this)(member, value); }

 private:
  static void mask(Cell& cell) {
    const bool is_number = cell.kind == CellKind::Integer || cell.kind == CellKind::Real;
    if (is_number && cell.text.size() < kShortestSecretNumber) return;
    std::string masked = without_secrets(cell.text);
    if (masked != cell.text) cell = {is_number ? CellKind::Text : cell.kind, std::move(masked)};
  }

  static void mask(std::map<std::string, std::uint64_t>& counts) {
    std::map<std::string, std::uint64_t> masked;
    for (const auto& [name, count] : counts) masked[name_without_secrets(name)] += count;
    counts = std::move(masked);
  }

  void mask(std::set<Stretch, ByFirstPoint>& stretches) {
    std::vector<Stretch> all(stretches.begin(), stretches.end());
    mask(all);
    stretches = {all.begin(), all.end()};
  }

  template <typename Value>
  void mask(std::optional<Value>& value) {
    if (value) mask(*value);
  }

  template <typename Value>
  void mask(Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      value = is_name_ ? name_without_secrets(value) : without_secrets(value);
    } else if constexpr (requires { value.begin(); }) {
      for (auto& item : value) mask(item);
    } else if constexpr (std::is_class_v<Value>) {
      json_fields::list(*this, value);
    }
  }

  bool is_name_ = false;
};

// A pipeline may name a file after a token, so only ordinary words are spared.
void spare_words(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const std::string& part : split(replace_all(name, "/", "."), '.')) {
      if (is_ordinary_word(part)) spare_name(part);
    }
  }
}

void spare_names_of(const CheckResult& check) {
  spare_name(check.id);
  for (const Finding& finding : check.findings) {
    for (const auto& names : {{finding.relation}, finding.columns, finding.diff.columns, finding.clean_up})
      spare_words(names);
    for (const RelationDiff& other : finding.others.value_or(std::vector<RelationDiff>()))
      spare_words({other.relation});
  }
}

}  // namespace

void spare_names_in(const Report& report) {
  for (const CheckResult& check : report.checks) spare_names_of(check);
  for (const Mask& mask : report.masks) spare_words({mask.name});
}

void mask_secrets(Report& report) {
  spare_names_in(report);
  Masker()("", report);
}

void mask_secrets(CheckResult& check) {
  spare_names_of(check);
  Masker()("", check);
}

void mask_secrets(RowDiff& diff) { Masker()("", diff); }

}  // namespace rerunproof::cli
