#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// How records and rows commonly say that a key is gone.
namespace rerunproof::records {

// In `records.deleted`, any value but NULL.
inline constexpr std::string_view any_value = "*";

// Whether a value is the one that `records.deleted` names. Case does not count, and true is 1.
bool is_marker_value(std::string_view text, std::string_view marker);

struct MarkerGuess {
  std::size_t column = 0;
  std::string value;
  bool is_seen = false;  // Some record has it.
};

// A column that is named and filled as change feeds do, such as op with c and u, and its value for a delete.
// `values_in` gives a column's distinct values, less NULL.
std::optional<MarkerGuess> guess_marker(const std::vector<std::string>& columns,
                                        const std::function<std::set<std::string>(std::size_t)>& values_in);

// What a column of a table says about its row, going by its name.
enum class RowMark {
  None,
  Deleted,  // is_deleted, deleted_at: set for a key that is gone.
  Closed,   // valid_to: set for a row of a history that is no longer current.
  Current,  // is_current
  Active,   // is_active, which may as well be the business's own flag.
  Ended,    // end_date, likewise.
  Status,   // status or op, which may hold the word deleted.
};

RowMark mark_of_column(std::string_view name);

// Whether a cell of such a column says that the row is not live. NULL is an empty text.
bool says_not_live(RowMark mark, std::string_view text);

// Whether these are the columns of a type 2 history, such as a dbt snapshot.
bool looks_like_history(const std::vector<std::string>& columns);

}  // namespace rerunproof::records
