#include "stores/formats/row_file.h"

#include <algorithm>
#include <set>

#include "model/text.h"
#include "stores/formats/text_input.h"

namespace rerunproof {

using Names = std::vector<std::string>;

bool starts_as_json(const std::filesystem::path& file, const std::string& shown) {
  const int first = TextInput(file, shown).skip_blanks();
  return first == '{' || first == '[';
}

void read_csv_or_json(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit) {
  (starts_as_json(file, shown) ? read_json : read_csv)(file, shown, visit);
}

void set_untyped(RowBuffer& row, std::size_t column, std::string_view text) {
  const std::string word = text.size() <= std::string_view("false").size() ? lower_case(text) : "";
  if (word == "true" || word == "false") return row.set(column, integer_value(word == "true" ? 1 : 0));
  row.set_number(column, text);
}

Names columns_of(const RecordSource& records) {
  std::set<std::string> all;
  Names last;
  records([&](const Names& names, std::span<const Value>) {
    if (names == last) return;
    last = names;
    all.insert(names.begin(), names.end());
  });
  return {all.begin(), all.end()};
}

void send_records(const RecordSource& records, const Names& columns, RowSink& sink) {
  Names last;
  std::vector<std::size_t> places;
  std::vector<Value> row(columns.size());
  records([&](const Names& names, std::span<const Value> values) {
    if (names != last) {
      last = names;
      places.clear();
      for (const std::string& name : names)
        places.push_back(static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin()));
      std::ranges::fill(row, Value{});
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] < row.size()) row[places[i]] = values[i];
    }
    sink.add(row);
  });
}

}  // namespace rerunproof
