#include "scenarios/causes/origin.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "model/text.h"
#include "scenarios/causes/diagnosis.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostRelationsTraced = 64;
constexpr std::size_t kLongestStatementShown = 100;

// Rows that are missing may be a delete's doing. Any other harm is first looked for where rows are added.
std::optional<WritingStatement> main_statement(const std::string& relation, bool lost_rows,
                                               const PipelineCode& project) {
  const std::vector<WritingStatement> all = project.statements_writing(relation);
  if (all.empty()) return std::nullopt;
  const auto adding = std::ranges::find_if(all, &WritingStatement::adds_rows);
  return lost_rows || adding == all.end() ? all.front() : *adding;
}

bool goes_wrong_first(const std::string& one, const std::string& other, const std::vector<std::string>& all,
                      const PipelineCode& project, const CommitOrder& first_commit_to) {
  const bool feeds_it = project.is_built_from(other, one, all);
  if (feeds_it != project.is_built_from(one, other, all)) return feeds_it;
  const auto first = main_statement(one, false, project);
  const auto second = main_statement(other, false, project);
  if (first && second && first->file == second->file && first->line != second->line) return first->line < second->line;
  // dbt builds models that do not depend on each other in any order.
  if (first && first->kind == WritingStatement::Kind::Model) return false;
  const std::optional<std::size_t> commit = first_commit_to(one);
  return commit && commit < first_commit_to(other);
}

std::string on_one_line(const std::string& text) {
  std::vector<std::string> words =
      split(replace_all(replace_all(replace_all(text, "\r", ""), "\n", " "), "\t", " "), ' ');
  std::erase(words, "");
  std::string line;
  for (const std::string& word : words) {
    if (line.size() + word.size() > kLongestStatementShown) return line + " ...";
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

}  // namespace

void lead_with_origin(Violation& violation, const PipelineCode& project, const CommitOrder& first_commit_to) {
  // A judge that names the relation, or has its own rows, speaks of that one alone.
  if (!violation.expected || violation.diff || violation.cause == Cause::WrongShape ||
      violation.others.size() > kMostRelationsTraced ||
      violation.summary.find(violation.relation) != std::string::npos) {
    return;
  }
  std::vector<std::string> all = {violation.relation};
  for (const Violation& other : violation.others) all.push_back(other.relation);
  for (Violation& other : violation.others) {
    if (!other.expected || !is_told_by_rows(other.cause) ||
        !goes_wrong_first(other.relation, violation.relation, all, project, first_commit_to))
      continue;
    const auto rows_of = [](Violation& each) {
      return std::tie(each.relation, each.columns, each.expected, each.actual, each.unseen_columns, each.row_filter);
    };
    auto leading = rows_of(violation);
    auto following = rows_of(other);
    leading.swap(following);
    if (is_told_by_rows(violation.cause)) std::swap(violation.cause, other.cause);
  }
}

void add_origin(Finding& finding, const PipelineCode& project) {
  const bool lost_rows = finding.diff.missing > 0 && finding.diff.extra == 0 && finding.cause != "missing-keys";
  if (const auto statement = main_statement(finding.relation, lost_rows, project)) {
    finding.file = statement->file;
    finding.line = statement->file.empty() ? 0 : statement->line;
    if (statement->kind != WritingStatement::Kind::Model) finding.statement = on_one_line(statement->text);
  }
  if (finding.cause == "partial-state" || !finding.others || finding.others->size() > kMostRelationsTraced) return;
  std::vector<std::string> all;
  for (const RelationDiff& other : *finding.others) all.push_back(other.relation);
  for (RelationDiff& other : *finding.others)
    other.inherits = project.is_rebuilt(other.relation) && project.is_built_from(other.relation, finding.relation, all);
}

}  // namespace rerunproof
