#include <algorithm>

#include "model/contract_sizes.h"
#include "reports/certificate/certificate.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

void add_column_sizes(std::map<std::string, std::uint64_t>& sizes, const contract::Column& column, bool is_key) {
  const auto reach = [&](const char* name, std::uint64_t size) { sizes[name] = std::max(sizes[name], size); };
  const auto within_the_column = [&](unsigned size) { return column.size == 0 ? size : std::min(size, column.size); };
  switch (column.type) {
    case contract::Type::Integer:
      return reach("integer_bits", within_the_column(64));
    case contract::Type::Text:
      return reach(is_key ? "key_characters" : "text_characters",
                   within_the_column(is_key ? contract::kLongKey : contract::kLongText));
    case contract::Type::Decimal:
      return reach("decimal_digits", column.size);
    case contract::Type::Instant:
      if (column.scale > 0) reach("fraction_digits", column.scale);
      [[fallthrough]];
    case contract::Type::Date:
      return reach("years_apart", contract::kLastYear - contract::kFirstYear);
    case contract::Type::Float:
    case contract::Type::Boolean:
      return;
  }
}

}  // namespace

std::map<std::string, std::uint64_t> sizes_reached(const contract::Mapping& mapping, const Report& report,
                                                   unsigned cases) {
  const CheckResult* model = find_check(report, "model");
  const bool is_whole = model != nullptr && (model->status == Status::Pass || model->status == Status::Fail) &&
                        !model->reason && model->cases > 0 && cases_not_run(*model) == 0;
  const auto needs_a_kill = [](const Finding& finding) {
    return finding.cause == "partial-state" || finding.cause == "wrong-retry";
  };
  if (!is_whole || !std::ranges::all_of(model->findings, needs_a_kill)) return {};
  const unsigned records = model->not_judged > 0 ? contract::kFewestRecords : contract::records_in_largest_batch(cases);
  std::map<std::string, std::uint64_t> sizes = {{"batch_records", records},
                                                {"batches", contract::batches_in_longest_history(cases)}};
  if (model->status == Status::Pass) sizes["killed_batch_records"] = records;
  if (mapping.claims(contract::Capability::Ledger) || mapping.claims(contract::Capability::IdReuse))
    sizes["id_characters"] = contract::kLongId;
  for (const contract::Dataset& dataset : mapping.datasets) {
    for (const contract::Column& column : dataset.columns) add_column_sizes(sizes, column, dataset.is_key(column.name));
  }
  return sizes;
}

}  // namespace rerunproof
