#include "formats/json.h"

#include <gtest/gtest.h>

namespace rerunproof::formats {
namespace {

using Lines = std::vector<std::string>;

// Each value after its line, and then any error.
Lines read(std::string_view text, const JsonRules& rules) {
  TextBuffer input(text);
  JsonReader reader(input, rules);
  Lines lines;
  const auto add = [&](std::size_t line, const std::string& what) {
    lines.push_back(std::to_string(line) + " " + what);
  };
  try {
    while (reader.has_more()) reader.read([&](JsonValue& value, std::size_t line) { add(line, json_text(value)); });
  } catch (const JsonError& error) {
    add(reader.line(), error.detail.empty() ? error.what() : error.detail);
  }
  return lines;
}

TEST(Json, KeepsTheOrderOfMembersAndTheSpellingOfNumbers) {
  const std::string text = R"({"b": 12.50, "a": [1E3, 123456789012345678901234567890, {}], "b": "\u00eb", "c": null})";
  EXPECT_EQ(json_text(parse_json(text).value(), {.is_spaced = true, .escapes_text = true}), text);
}

TEST(Json, OpensOnlyAnArrayAtTheTop) {
  const char* const text = "[{\"a\":\n[1]},\n[true]]\n[] {}";
  EXPECT_EQ(read(text, {.opens_arrays = true}), (Lines{R"(1 {"a":[1]})", "3 [true]", "4 {}"}));
  EXPECT_EQ(read(text, {}), (Lines{R"(1 [{"a":[1]},[true]])", "4 []", "4 {}"}));
}

TEST(Json, TakesNanOnlyIfAsked) {
  EXPECT_EQ(read("[NaN, -Infinity]", {.takes_nan = true}), Lines{"1 [NaN,-Infinity]"});
  EXPECT_EQ(read("[NaN]", {}), Lines{"1 invalid literal"});
}

TEST(Json, RefusesPastItsLimits) {
  EXPECT_EQ(read("[[1]]\n[[[1]]]", {.deepest = 2}), (Lines{"1 [[1]]", "2 the JSON is nested more than 2 deep"}));
  EXPECT_EQ(read("[1,2]\n[1,[2]]", {.most_items = 2}),
            (Lines{"1 [1,2]", "2 the JSON has more than 2 values in one row"}));
}

TEST(Json, AnErrorDoesNotQuoteTheData) {
  EXPECT_EQ(read("\n{\"a\": \"secret", {}), Lines{"2 invalid string: missing closing quote"});
}

TEST(Json, OneValueHasNothingAfterIt) {
  for (const char* text : {"", "{} {}", "1x", "[1,]"}) EXPECT_FALSE(parse_json(text)) << text;
}

}  // namespace
}  // namespace rerunproof::formats
