#include "scenarios/causes/statements.h"

#include <algorithm>
#include <boost/regex.hpp>
#include <filesystem>
#include <iterator>
#include <set>

#include "formats/sql.h"
#include "model/text.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;
using StatementKind = WritingStatement::Kind;

constexpr std::size_t kLongestStatement = 4000;

std::set<std::string> words_in(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return !is_word_letter(letter) && letter != '-'; }, ' ');
  const std::vector<std::string> words = split(lower_case(text), ' ');
  return {words.begin(), words.end()};
}

std::string without_schema(const std::string& relation) { return lower_case(relation.substr(relation.rfind('.') + 1)); }

bool is_a_model(const fs::path& path) {
  return path.extension() == ".sql" &&
         std::ranges::any_of(path, [](const fs::path& part) { return part == "models" || part == "snapshots"; });
}

// The length of `start` up to the end of the here-document or the single quotes that it stands in.
std::size_t length_within_shell_text(std::string_view file, const std::string& start) {
  std::size_t length = 0;
  bool is_quoted = true;
  for (const std::string& line : split(start, '\n')) {
    const std::string word(trim(line));
    is_quoted ^= std::ranges::count(word, '\'') % 2 != 0;
    if (!is_quoted && word.ends_with('\'')) return length + line.rfind('\'');
    for (const char* opening : {"<<", "<< ", "<<-", "<<'", "<<\""}) {
      if (!word.empty() && std::ranges::all_of(word, is_word_letter) && file.find(opening + word) != file.npos)
        return length;
    }
    length += line.size() + 1;
  }
  return start.size();
}

// A statement in a string of another language may have no semicolon.
std::string statement_at(std::string_view file, std::size_t position) {
  static const boost::regex end(R"(;|"""|'''|["`]\s*[,)]\s*[\n(\[a-z]|["`]\)?\s*\n\s*[^"`\s]|\n\s*\n)");
  std::string start(file.substr(position, kLongestStatement));
  start.resize(length_within_shell_text(file, start));
  boost::smatch found;
  return std::string(trim(boost::regex_search(start, found, end) ? start.substr(0, found.position()) : start));
}

StatementKind kind_of_statement(const std::string& text) {
  if (has_match(text, R"(\Acreate)")) return StatementKind::Create;
  if (has_match(text, R"(\A(delete|truncate))")) return StatementKind::Delete;
  if (has_match(text, R"(\Aupdate)")) return StatementKind::Update;
  const char* upserts =
      R"(\A(merge|replace|insert\s+(or|ignore)\s)|on\s+conflict|on\s+duplicate|not\s+(exists|in)\b|\bexcept\b)";
  return has_match(text, upserts) ? StatementKind::Upsert : StatementKind::Insert;
}

}  // namespace

bool has_match(const std::string& text, const std::string& pattern) {
  return boost::regex_search(text, boost::regex(pattern, boost::regex::icase));
}

PipelineCode::PipelineCode(const Config& config, Files code) : is_dbt_(code.contains("dbt_project.yml")) {
  std::vector<std::string> unread = {files_[""] = join(config.run.words, " ")};
  while (!unread.empty()) {
    const std::set<std::string> words = words_in(unread.back());
    unread.pop_back();
    for (auto file = code.begin(); file != code.end();) {
      const bool is_model = is_dbt_ && is_a_model(file->first);
      const bool is_used = is_model || words.contains(lower_case(fs::path(file->first).stem().string()));
      if (is_used && !is_model) unread.push_back(file->second);
      is_used ? void(files_.insert(code.extract(file++))) : void(++file);
    }
  }
}

std::vector<WritingStatement> PipelineCode::statements_writing(const std::string& relation) const {
  static const boost::regex start(
      R"((?<![\w.])(?:(?:insert(?:\s+or\s+\w+|\s+ignore)?|replace|merge)\s+into|update|copy|delete\s+from|truncate(?:\s+table)?|)"
      R"(create(?:\s+or\s+replace)?\s+table(?:\s+if\s+not\s+exists)?(?=\s+\S+\s+as\b))\s+(?:[\w"`]+\.)*["`]?(\w+))",
      boost::regex::icase);
  const std::string name = without_schema(relation);
  std::vector<WritingStatement> found;
  for (const auto& [path, text] : files_) {
    if (is_dbt_ && is_a_model(path) && lower_case(fs::path(path).stem().string()) == name)
      return {{StatementKind::Model, path, 1, text}};
    for (boost::sregex_iterator match(text.begin(), text.end(), start); match != boost::sregex_iterator(); ++match) {
      if (lower_case(match->str(1)) != name) continue;
      const std::string statement = statement_at(text, match->position());
      const auto line = static_cast<std::size_t>(std::count(text.begin(), (*match)[0].first, '\n')) + 1;
      found.push_back({kind_of_statement(statement), path, line, statement});
    }
  }
  return found;
}

bool PipelineCode::is_built_from(const std::string& relation, const std::string& source,
                                 std::vector<std::string> others) const {
  std::erase(others, relation);
  // Each relation is read once, since the paths through a project's tables can be far more than the tables.
  for (std::vector<std::string> unread = {relation}; !unread.empty();) {
    std::set<std::string> read;
    for (const WritingStatement& statement : statements_writing(unread.back())) {
      if (statement.adds_rows()) read.merge(words_in(statement.text));
    }
    unread.pop_back();
    if (read.contains(without_schema(source))) return true;
    const auto is_read = [&](const std::string& other) { return read.contains(without_schema(other)); };
    std::ranges::copy_if(others, std::back_inserter(unread), is_read);
    std::erase_if(others, is_read);
  }
  return false;
}

bool PipelineCode::is_rebuilt(const std::string& relation) const {
  const std::vector<WritingStatement> all = statements_writing(relation);
  // Only a name of word letters has statements, so it is safe in a pattern.
  if (all.empty()) return false;
  if (all.front().kind == StatementKind::Model)
    return has_match(all.front().text, R"(materialized\s*=\s*.(table|view))");
  const std::string emptying =
      R"((drop\s+table(\s+if\s+exists)?|truncate(\s+table)?|delete\s+from|or\s+replace\s+table)\s+(\w+\.)*)";
  return matches(emptying + without_schema(relation) + R"((\s*;|\s+(as|cascade)\b))");
}

bool PipelineCode::matches(const std::string& pattern) const {
  return std::ranges::any_of(files_, [&](const auto& file) { return has_match(file.second, pattern); });
}

}  // namespace rerunproof
