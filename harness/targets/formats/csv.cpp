#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "model/text.h"
#include "targets/formats/row_file.h"
#include "targets/formats/text_input.h"
#include "targets/store.h"

namespace rerunproof {
namespace {

using Fields = std::vector<std::optional<std::string>>;

char separator_of(std::string_view header) {
  constexpr std::string_view kCandidates = ",;\t|";
  std::map<char, int> counts;
  bool is_quoted = false;
  for (const char letter : header) {
    if (letter == '"') is_quoted = !is_quoted;
    if (!is_quoted) ++counts[letter];
  }
  return *std::ranges::max_element(kCandidates, {}, [&](char candidate) { return counts[candidate]; });
}

// Is fed one line at a time, so that no exception has to pass through libcsv.
class Parser {
 public:
  explicit Parser(char separator) {
    csv_init(&parser_, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });
    csv_set_blk_size(&parser_, 1U << 16U);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  bool feed(std::string_view line) {
    return csv_parse(&parser_, line.data(), line.size(), on_field, on_record, this) == line.size();
  }
  // False if the input ends inside quotes. A stray quote elsewhere is text, as for most readers.
  bool finish() {
    csv_set_opts(&parser_, CSV_EMPTY_IS_NULL | CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(&parser_, on_field, on_record, this) == 0;
  }
  std::optional<Fields> take() { return std::exchange(record_, std::nullopt); }

 private:
  static void on_field(void* data, std::size_t size, void* self) {
    auto& field = static_cast<Parser*>(self)->fields_.emplace_back();
    if (data != nullptr) field.emplace(static_cast<const char*>(data), size);
  }
  static void on_record(int /*terminator*/, void* self) {
    auto* parser = static_cast<Parser*>(self);
    parser->record_ = std::exchange(parser->fields_, {});
  }

  csv_parser parser_{};
  Fields fields_;
  std::optional<Fields> record_;
};

std::vector<std::string> names_in(const Fields& header) {
  std::vector<std::string> names;
  for (const auto& field : header) names.emplace_back(trim(field.value_or("")));
  return made_unique(names);
}

// Returns the header.
std::vector<std::string> read_rows(const std::filesystem::path& file, const std::string& shown,
                                   const RecordVisitor& visit, const bool& stop) {
  TextInput input(file, shown);
  std::string line;
  while (input.read_line(line) && trim(line).empty()) input.end_record();
  // Spreadsheets may name the separator on a line of its own.
  const bool is_named = line.starts_with("sep=") && line.find_first_of("\r\n") == 5;
  Parser parser(is_named ? line[4] : separator_of(line));
  if (is_named) line.clear();

  std::vector<std::string> names;
  RowBuffer row(0);
  const auto pass_on = [&] {
    const std::optional<Fields> fields = parser.take();
    if (!fields) return;
    input.end_record();
    if (names.empty()) {
      names = names_in(*fields);
      row = RowBuffer(names.size());
      return;
    }
    if (fields->size() == 1 && names.size() > 1 && trim(fields->front().value_or("")).empty()) return;
    if (fields->size() != names.size())
      input.fail(fmt::format("{} where the header has {}", count_of(fields->size(), "field"), names.size()));
    row.clear();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if ((*fields)[i]) set_untyped(row, i, *(*fields)[i]);
    }
    visit(names, row.values());
  };
  do {
    if (!parser.feed(line)) throw std::bad_alloc();
    pass_on();
    if (stop) return names;
  } while (input.read_line(line));
  if (!parser.finish()) input.fail("the file ends inside a quoted field");
  pass_on();
  return names;
}

}  // namespace

void read_csv(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit) {
  read_rows(file, shown, visit, false);
}

std::vector<std::string> csv_header(const std::filesystem::path& file, const std::string& shown) {
  return read_rows(
      file, shown, [](const std::vector<std::string>&, std::span<const Value>) {}, false);
}

std::vector<std::string> csv_columns(const std::filesystem::path& file, const std::string& shown) {
  std::vector<std::string> columns;
  bool is_known = false;
  const auto keep = [&](const std::vector<std::string>& names, std::span<const Value>) {
    columns = names;
    is_known = true;
  };
  read_rows(file, shown, keep, is_known);
  return columns;
}

}  // namespace rerunproof
