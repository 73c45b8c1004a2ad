#include "scenarios/records/learn/markers.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"
#include "scenarios/records/learn/spelling.h"

namespace rerunproof::records {
namespace {

using WordList = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, WordList words) { return std::ranges::find(words, word) != words.end(); }

bool spells_true(std::string_view text) { return is_one_of(lower_case(trim(text)), {"1", "true", "t", "y", "yes"}); }
bool spells_false(std::string_view text) { return is_one_of(lower_case(trim(text)), {"0", "false", "f", "n", "no"}); }

bool spells_delete(std::string_view text) {
  return is_one_of(lower_case(trim(text)), {"d", "-d", "del", "delete", "deleted", "remove", "removed", "tombstone"});
}

bool spells_other_change(std::string_view text) {
  return is_one_of(lower_case(trim(text)), {"c", "i", "r", "u", "+i", "+u", "create", "created", "insert", "inserted",
                                            "read", "snapshot", "update", "updated", "upsert", "modify", "modified"});
}

// Whether the name has one of these words, and besides only such as tools put around them: deleted_items does not.
bool is_named_just(std::string_view name, WordList words) {
  const auto fits = [&](const std::string& word) {
    return is_one_of(word, words) ||
           is_one_of(word, {"is", "was", "at",  "on",  "ts",  "time", "timestamp", "date", "flag", "ind",    "row",
                            "ab", "cdc", "dbt", "dlt", "scd", "sdc",  "fivetran",  "soft", "dw",   "hoodie", "record"});
  };
  return has_word(name, words) && std::ranges::all_of(words_in_name(name), fits);
}

bool names_an_operation(std::string_view name) {
  return is_named_just(name, {"op", "operation", "action", "change", "event", "type", "kind", "dml", "metadata"});
}

// `word` in the case of `example`: DELETE for INSERT, and True for False.
std::string cased_like(std::string word, std::string_view example) {
  const auto is_upper = [](unsigned char letter) { return std::isupper(letter) != 0; };
  const std::size_t capitals = std::ranges::all_of(example, is_upper) ? word.size() : is_upper(example.front()) ? 1 : 0;
  for (std::size_t i = 0; i < capitals; ++i) word[i] = static_cast<char>(std::toupper(word[i]));
  return word;
}

std::optional<MarkerGuess> operation_marker(std::size_t column, const std::set<std::string>& values) {
  const auto deletes = static_cast<std::size_t>(std::ranges::count_if(values, spells_delete));
  const auto others = static_cast<std::size_t>(std::ranges::count_if(values, spells_other_change));
  // With C and D alone, the column may well tell credits from debits.
  const bool may_be_debits = values.size() == 2 && (values.contains("C") && values.contains("D"));
  if (others == 0 || deletes > 1 || deletes + others != values.size() || may_be_debits) return std::nullopt;
  if (deletes == 1) return MarkerGuess{column, *std::ranges::find_if(values, spells_delete), true};
  const std::string& example = *values.begin();
  const char* word = example.size() == 1 ? "d" : lower_case(example).ends_with("ed") ? "deleted" : "delete";
  return MarkerGuess{column, cased_like(word, example)};
}

std::optional<MarkerGuess> flag_marker(std::size_t column, const std::string& name,
                                       const std::set<std::string>& values) {
  const auto is_flag = [](const std::string& value) { return spells_true(value) || spells_false(value); };
  if (values.empty() && !has_word(name, {"at", "on", "ts", "time", "timestamp", "date"})) return std::nullopt;
  if (values.empty() || std::ranges::none_of(values, is_flag))
    return MarkerGuess{column, std::string(any_value), !values.empty()};
  if (!std::ranges::all_of(values, is_flag)) return std::nullopt;
  if (const auto seen = std::ranges::find_if(values, spells_true); seen != values.end())
    return MarkerGuess{column, *seen, true};
  const std::string no = lower_case(*values.begin());
  const char* yes = no == "0" ? "1" : no == "f" ? "t" : no == "n" ? "y" : no == "no" ? "yes" : "true";
  return MarkerGuess{column, cased_like(yes, *values.begin())};
}

}  // namespace

bool is_marker_value(std::string_view text, std::string_view marker) {
  text = trim(text);
  if (marker == any_value) return !text.empty();
  return lower_case(text) == lower_case(marker) || (spells_true(text) && spells_true(marker)) ||
         (spells_false(text) && spells_false(marker));
}

std::optional<MarkerGuess> guess_marker(const std::vector<std::string>& columns,
                                        const std::function<std::set<std::string>(std::size_t)>& values_in) {
  std::optional<MarkerGuess> best;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    std::optional<MarkerGuess> guess;
    if (mark_of_column(columns[column]) == RowMark::Deleted) {
      guess = flag_marker(column, columns[column], values_in(column));
    } else if (names_an_operation(columns[column])) {
      guess = operation_marker(column, values_in(column));
    }
    if (guess && (!best || (guess->is_seen && !best->is_seen))) best = guess;
  }
  return best;
}

RowMark mark_of_column(std::string_view name) {
  if (is_named_just(name, {"deleted", "delete", "removed", "tombstone", "gone"})) return RowMark::Deleted;
  if (has_word(name, {"valid", "effective"}) && has_word(name, {"to", "until", "end", "thru", "through"}))
    return RowMark::Closed;
  if (is_named_just(name, {"current", "latest"})) return RowMark::Current;
  if (is_named_just(name, {"active", "live", "alive", "present"})) return RowMark::Active;
  if (is_named_just(name, {"end", "ended", "closed", "expired"})) return RowMark::Ended;
  return has_word(name, {"status", "state", "op", "operation", "action"}) ? RowMark::Status : RowMark::None;
}

bool says_not_live(RowMark mark, std::string_view text) {
  text = trim(text);
  switch (mark) {
    case RowMark::Deleted:
      return !text.empty() && !spells_false(text);
    case RowMark::Closed:
    case RowMark::Ended:
      // An open row may end on a day that never comes.
      return !text.empty() && text != "infinity" && !spells_false(text) &&
             !(text.size() >= 10 && text[4] == '-' && text.substr(0, 4) >= "2099");
    case RowMark::Current:
    case RowMark::Active:
      return spells_false(text);
    case RowMark::Status:
      return spells_delete(text);
    case RowMark::None:
      break;
  }
  return false;
}

bool looks_like_history(const std::vector<std::string>& columns) {
  return std::ranges::any_of(columns, [](const std::string& name) {
    return mark_of_column(name) == RowMark::Closed || mark_of_column(name) == RowMark::Current;
  });
}

}  // namespace rerunproof::records
