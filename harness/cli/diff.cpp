#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "cli/command.h"
#include "cli/inspected.h"
#include "cli/masked_report.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/render/diff_table.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace {

constexpr unsigned long kMostSamples = 10'000;
constexpr std::size_t kShownColumns = 12;
constexpr std::size_t kShownCellLength = 48;

struct DiffArguments {
  std::string expected;
  std::string actual;
  std::string key;
  std::vector<std::string> ignored;
  std::optional<unsigned long> samples;
};

// One target, with its relations under the names by which they are compared.
struct Side {
  Side(const std::string& text, const DiffArguments& options) : target(inspect(text, options.ignored)) {}

  std::string own_name(const std::string& name) const { return renamed.empty() ? name : renamed; }
  void rename_to(const std::string& name) {
    renamed = state.relations.begin()->first;
    state.relations = {{name, state.relations.begin()->second}};
  }

  std::unique_ptr<Inspection> target;
  State state;
  std::string renamed;
};

void match_lone_relations(Side& expected, Side& actual) {
  if (expected.state.relations.size() != 1 || actual.state.relations.size() != 1) return;
  if (actual.target->is_named_by_path()) return actual.rename_to(expected.state.relations.begin()->first);
  if (expected.target->is_named_by_path()) expected.rename_to(actual.state.relations.begin()->first);
}

void print_diff(const std::string& name, RowDiff diff, std::size_t samples) {
  mask_secrets(diff);
  std::string line = fmt::format("{}: {}, {}, {}", name, count_of(diff.missing, "missing row"),
                                 count_of(diff.extra, "extra row"), count_of(diff.changed, "changed row"));
  if (diff.doubled > 0) line += fmt::format("; {} among the extra", count_of(diff.doubled, "duplicate"));
  if (!diff.key.empty()) line += "; paired by " + join(diff.key, ", ");
  fmt::print("{}\n", without_log_commands(printable(line)));
  if (!diff.changed_columns.empty())
    fmt::print("  {}\n", without_log_commands(printable("columns that differ: " + join(diff.changed_columns, ", "))));
  if (diff.samples.empty()) return;
  const DiffTable table = diff_table(diff, {3 * samples, kShownColumns, kShownCellLength});
  for (const std::string& row : aligned_lines(table)) fmt::print("  {}\n", without_log_commands(row));
  if (!table.omitted.empty()) fmt::print("  {}\n", table.omitted);
}

int diff(const DiffArguments& options) {
  if (options.samples > kMostSamples) throw UsageError(fmt::format("--samples may be at most {}", kMostSamples));
  Side expected(options.expected, options);
  Side actual(options.actual, options);
  for (Side* side : {&expected, &actual})
    side->state.relations = side->target->fingerprints(std::max(std::thread::hardware_concurrency(), 1U), true);
  match_lone_relations(expected, actual);

  const std::vector<std::string> differing = differing_relations(expected.state, actual.state);
  for (const std::string& name : differing) {
    const std::string left = expected.own_name(name);
    const std::string right = actual.own_name(name);
    DiffOptions how{.keys = {expected.target->key_of(left), actual.target->key_of(right)}};
    if (!options.key.empty()) how.keys.insert(how.keys.begin(), split(options.key, ','));
    how.samples = options.samples.value_or(how.samples);
    const Relation& relation = expected.state.relations[name];
    how.tolerance = relation.tolerance;
    const RowSieve sieve = sieve_for(relation, actual.state.relations[name]);
    if (sieve) how.sieved_columns = relation.columns;
    print_diff(name, diff_rows(expected.target->rows(left, sieve), actual.target->rows(right, sieve), how),
               how.samples);
  }
  for (const Side* side : {&expected, &actual}) side->target->finish();
  if (!differing.empty()) return 1;

  std::uint64_t rows = 0;
  for (const auto& [name, relation] : expected.state.relations) rows += relation.rows;
  fmt::print("No difference: {} in {}.\n", count_of(rows, "row"),
             count_of(expected.state.relations.size(), "relation"));
  return 0;
}

}  // namespace

Action declare_diff(Arguments& arguments) {
  const auto options = std::make_shared<DiffArguments>();
  arguments.required("EXPECTED", options->expected, kInspectedHelp);
  arguments.required("FOUND", options->actual, "The target to compare with it, of any kind");
  arguments.text("--key", options->key, "Pair rows by these columns, as in a,b (default: the primary key)");
  arguments.list("--ignore", options->ignored, "Leave out a relation or relation.column");
  arguments.number("--samples", options->samples, "How many missing, extra and changed rows to show (default: 5)");
  return [options] { return off_the_main_thread([&] { return diff(*options); }); };
}

}  // namespace rerunproof::cli
