#include "compare/fingerprint.h"

#include <gtest/gtest.h>

#include <cmath>

namespace rerunproof {
namespace {

using Rows = std::vector<std::vector<Value>>;

Relation relation_of(const Rows& rows, const std::vector<std::string>& columns = {"a", "b"},
                     const ColumnRules& rules = {}) {
  Fingerprinter sum(columns, rules);
  for (const auto& row : rows) sum.add(row);
  return sum.finish();
}

Cell cell_of(const Value& value) {
  Cell cell;
  assign(cell, value);
  return cell;
}

Cell number(std::string_view text) {
  RowBuffer row(1);
  row.set_number(0, text);
  return cell_of(row.values()[0]);
}

TEST(CanonicalCell, NumbersCompareByValue) {
  EXPECT_EQ(number("12.00"), cell_of(integer_value(12)));
  EXPECT_EQ(number("1.2e1"), cell_of(real_value(12.0)));
  EXPECT_EQ(number("1.50"), cell_of(real_value(1.5)));
  EXPECT_EQ(number("-0.0"), cell_of(real_value(-0.0)));
  EXPECT_EQ(number("0.1"), cell_of(float_value(0.1F)));
  EXPECT_EQ(number("1e18"), cell_of(real_value(1e18)));
  EXPECT_EQ(number("100000000000000000000000"), cell_of(real_value(1e23)));
  EXPECT_EQ(number("-9223372036854775808"), cell_of(integer_value(INT64_MIN)));
  EXPECT_EQ(cell_of(real_value(-std::nan("7"))), cell_of(real_value(std::nan(""))));
}

TEST(CanonicalCell, KeepsEveryDigit) {
  EXPECT_EQ(number("0.10000000000000000001").text, "0.10000000000000000001");
  EXPECT_EQ(number("18446744073709551617"), (Cell{CellKind::Integer, "18446744073709551617"}));
  EXPECT_EQ(number("10e999").text, "1e1000");
  EXPECT_NE(number("9007199254740993"), number("9007199254740992"));
  EXPECT_NE(cell_of(real_value(0.1 + 0.2)), number("0.3"));
}

TEST(CanonicalCell, OtherSpellingsAreText) {
  for (const char* text : {"007", "+1", " 1", "1.", ".5", "1e", "0x10", "", "-", "1e99999999999", "nan"})
    EXPECT_EQ(number(text), (Cell{CellKind::Text, text}));
}

TEST(CanonicalCell, TimesAreUtcAtFullPrecision) {
  EXPECT_EQ(date_text(-1), "1969-12-31");
  EXPECT_EQ(timestamp_text(1772353680, 1), "2026-03-01T08:28:00Z");
  EXPECT_EQ(timestamp_text(1772353680'250, 1000), "2026-03-01T08:28:00.25Z");
  EXPECT_EQ(timestamp_text(-1, 1'000'000'000), "1969-12-31T23:59:59.999999999Z");
}

TEST(Fingerprint, IgnoresTheOrderOfRowsAndColumns) {
  const Value one = integer_value(1), two = integer_value(2), x = text_value("x");
  EXPECT_TRUE(same_rows(relation_of({{one, x}, {two, {}}}), relation_of({{{}, two}, {x, one}}, {"b", "a"})));
  EXPECT_FALSE(same_rows(relation_of({{one, x}}), relation_of({{one, x}}, {"a", "c"})));
  EXPECT_TRUE(same_rows(relation_of({}), relation_of({}, {"other"})));
}

TEST(Fingerprint, TellsLookalikesApart) {
  const Value x = text_value("x");
  const std::vector<Rows> all = {{{{}, x}},
                                 {{text_value(""), x}},
                                 {{blob_value(""), x}},
                                 {{text_value("NULL"), x}},
                                 {{integer_value(1), x}},
                                 {{text_value("1"), x}},
                                 {{text_value("ab"), text_value("c")}},
                                 {{text_value("a"), text_value("bc")}},
                                 {{x, x}, {x, x}},
                                 {{{}, {}}, {{}, {}}}};
  std::set<Digest> digests;
  for (const Rows& rows : all) digests.insert(relation_of(rows).digest);
  EXPECT_EQ(digests.size(), all.size());
}

TEST(Tolerance, AllowsNoiseAndNothingElse) {
  const auto with = [](const Rows& rows) { return relation_of(rows, {"a", "b"}, {.tolerance = {{"b", 1e-9}}}); };
  const Value x = text_value("x"), y = text_value("y");
  const Relation clean = with({{x, real_value(1)}, {y, real_value(2.5)}});
  EXPECT_TRUE(same_rows(clean, with({{y, real_value(2.5 + 1e-12)}, {x, real_value(1 - 1e-12)}})));
  EXPECT_FALSE(same_rows(clean, with({{x, real_value(1)}, {y, real_value(2.5001)}})));
  EXPECT_FALSE(same_rows(clean, with({{x, real_value(2.5)}, {y, real_value(1)}})));
  EXPECT_FALSE(same_rows(with({{x, real_value(0)}}), with({{x, {}}})));
  EXPECT_FALSE(same_rows(with({{x, real_value(1e308)}}), with({{x, real_value(HUGE_VAL)}})));
}

TEST(Tolerance, PairsRowsThatNoiseHasReordered) {
  const auto with = [](const Rows& rows) {
    return relation_of(rows, {"a", "b"}, {.tolerance = {{"a", 1e-9}, {"b", 1e-9}}});
  };
  const Value low = real_value(0.5), high = real_value(0.5 + 1e-13);
  EXPECT_TRUE(same_rows(with({{low, real_value(1)}, {high, real_value(2)}}),
                        with({{high, real_value(1)}, {low, real_value(2)}})));
}

TEST(Sketch, OfLargeRelationsPassesTheRowsThatDifferAndFewOthers) {
  constexpr std::int64_t kRows = 600'000;
  const std::vector<std::string> columns = {"id"};
  const auto feed = [](RowSink& sink, std::int64_t first, std::int64_t end) {
    for (std::int64_t id = first; id < end; ++id) sink.add(std::vector{integer_value(id)});
  };
  Fingerprinter whole(columns, {});
  feed(whole, 0, kRows);
  Fingerprinter in_parts(columns, {});
  for (const auto& [first, end] : {std::pair<std::int64_t, std::int64_t>{100, 110}, {110, kRows}}) {
    Fingerprinter part(columns, {});
    feed(part, first, end);
    in_parts.merge(part);
  }
  std::vector<std::string> passed;
  CellSink sieved(
      {columns, {}}, [&](const auto& /*names*/, const Row& row) { passed.push_back(row[0].text); },
      sieve_for(whole.finish(), in_parts.finish()));
  feed(sieved, 0, kRows);
  ASSERT_GE(passed.size(), 100U);
  EXPECT_EQ(passed[99], "99");
  EXPECT_LT(passed.size(), 200U);
  EXPECT_FALSE(sieve_for(relation_of({{{}, {}}}), relation_of({})));
}

TEST(State, AMissingRelationEqualsAnEmptyOne) {
  const State one{.relations = {{"empty", relation_of({})}, {"full", relation_of({{{}, {}}})}}};
  EXPECT_EQ(differing_relations(one, {}), std::vector<std::string>{"full"});
  EXPECT_EQ(differing_relations({}, one), std::vector<std::string>{"full"});
}

TEST(State, DisplaysCells) {
  EXPECT_EQ(display({}), "NULL");
  EXPECT_EQ(display({CellKind::Text, "it's"}), "'it''s'");
  EXPECT_EQ(display({CellKind::Blob, std::string("\0\xff", 2)}), "x'00ff'");
}

}  // namespace
}  // namespace rerunproof
