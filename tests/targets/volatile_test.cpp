#include "stores/masks.h"
#include "tests/targets/databases.h"

namespace rerunproof::test {
namespace {

using Columns = std::set<std::string>;

class Volatile : public DatabaseTest {
 protected:
  Lines differences(const std::string& schema, const std::string& one, const std::string& other) {
    const State first = after(schema + one);
    return differing_relations(first, after(schema + other));
  }
};

TEST_P(Volatile, AClockIsComparedByWhetherItIsNull) {
  const std::string made = "CREATE TABLE h(id INT, valid_to INT); INSERT INTO h VALUES ";
  config.volatiles = {{"*.VALID_*", Volatility::Clock}};
  EXPECT_EQ(differences(made, "(1, 5), (2, NULL)", "(1, 6), (2, NULL)"), Lines{});
  config.volatiles.clear();
  options.varying = {"h.valid_to"};
  EXPECT_EQ(differences(made, "(1, 5), (2, NULL)", "(1, NULL), (2, 5)"), Lines{"h"});
  EXPECT_EQ(rows("h"), (Lines{"1 NULL", "2 '(set)'"}));
  EXPECT_EQ(read().relations.at("h").clocks, Columns{"valid_to"});
}

TEST_P(Volatile, ASurrogateMayHoldAnyUniqueValues) {
  const std::string made = "CREATE TABLE t(id INT, n INT); INSERT INTO t VALUES ";
  config.volatiles = {{"t.id", Volatility::Surrogate}};
  const State clean = after(made + "(1, 10), (2, 20)");
  const State swapped = after(made + "(2, 10), (1, 20)");
  EXPECT_EQ(differing_relations(clean, swapped), Lines{});
  EXPECT_NE(clean.relations.at("t").numbering, swapped.relations.at("t").numbering);
  EXPECT_EQ(clean.relations.at("t").numbering, after(made + "(2, 20), (1, 10)").relations.at("t").numbering);
  for (const char* broken : {"(1, 10), (1, 20)", "(1, 10), (NULL, 20)"})
    EXPECT_EQ(differing_relations(clean, after(made + broken)), Lines{"t"}) << broken;
  options.masked = {"t.id"};
  EXPECT_EQ(read().relations.at("t").numbering, Digest{});
}

TEST_P(Volatile, AReferenceIsComparedThroughItsRow) {
  const std::string schema =
      "CREATE TABLE c(id INT PRIMARY KEY, email TEXT UNIQUE); CREATE TABLE o(customer INT REFERENCES c, n INT);";
  const std::string clean = "INSERT INTO c VALUES (1, 'a'), (2, 'b'); INSERT INTO o VALUES (1, 10), (NULL, 20)";
  const std::string renumbered = "INSERT INTO c VALUES (7, 'a'), (1, 'b'); INSERT INTO o VALUES (NULL, 20), ";
  config.volatiles = {{"c.id", Volatility::Surrogate}};
  EXPECT_EQ(differences(schema, clean, renumbered + "(7, 10)"), Lines{});
  EXPECT_EQ(differences(schema, clean, renumbered + "(1, 10)"), Lines{"o"});
  EXPECT_EQ(rows("o"), (Lines{"NULL 20", "'(c: ''b'')' 10"}));
  EXPECT_EQ(read().relations.at("o").references, Columns{"customer"});
  EXPECT_EQ(targets().key_of(folder.path(), "c"), Lines{"email"});
}

INSTANTIATE_TEST_SUITE_P(In, Volatile, testing::Values("sqlite", "duckdb", "postgres"), kind_of_database);

class References : public Volatile {
 protected:
  References() { config.volatiles = {{"*.id", Volatility::Surrogate}}; }
};

TEST_P(References, AnUpdateOfARowWithNoKeyLeavesThoseThatPointToIt) {
  after(R"(CREATE TABLE c(id INTEGER PRIMARY KEY, customer, since, until); CREATE TABLE o(c REFERENCES C(ID));
           INSERT INTO c VALUES (1, 'a', 1, 2), (2, 'a', 2, NULL); INSERT INTO o VALUES (2), (9))");
  learn_schema();
  const State before = read();
  EXPECT_EQ(rows("o"), (Lines{"'(c: ''a'', 2)'", "'(no row of c)'"}));
  sql("UPDATE c SET until = 3 WHERE id = 2");
  EXPECT_EQ(differing_relations(before, read()), Lines{"c"});
  sql("INSERT INTO c VALUES (3, 'a', 2, 4)");
  const State ambiguous = read();
  sql("UPDATE o SET c = 3 WHERE c = 2");
  EXPECT_EQ(differing_relations(ambiguous, read()), Lines{"o"});
}

TEST_P(References, FollowChainsAndEndInCycles) {
  const std::string schema = R"(CREATE TABLE p(id INTEGER PRIMARY KEY, name, boss REFERENCES p);
      CREATE TABLE d(p PRIMARY KEY REFERENCES p); CREATE TABLE n(d REFERENCES d);)";
  const std::string clean =
      "INSERT INTO p VALUES (1, 'a', 1), (2, 'b', 1); INSERT INTO d VALUES (1), (2); INSERT INTO n VALUES (2)";
  const std::string others = "INSERT INTO d VALUES (5), (6); INSERT INTO p VALUES (6, 'a', 6), ";
  EXPECT_EQ(differences(schema, clean, others + "(5, 'b', 6); INSERT INTO n VALUES (5)"), Lines{});
  EXPECT_EQ(differences(schema, clean, others + "(5, 'b', 5); INSERT INTO n VALUES (6)"), (Lines{"n", "p"}));
}

TEST_P(References, NeedNoForeignKeyWhereNameAndValuesAgree) {
  const std::string schema = "CREATE TABLE dim_cities(id, code); CREATE TABLE trips(from_city_id, n);";
  const std::string clean = "INSERT INTO dim_cities VALUES (1, 'a'), (2, 'b'); INSERT INTO trips VALUES (2, 2)";
  const std::string renumbered = "INSERT INTO dim_cities VALUES (3, 'a'), (4, 'b'); INSERT INTO trips VALUES ";
  after(schema + clean);
  learn_schema();
  EXPECT_EQ(read().relations.at("trips").references, Columns{"from_city_id"});
  EXPECT_EQ(differences(schema, clean, renumbered + "(4, 2)"), Lines{});
  EXPECT_EQ(differences(schema, clean, renumbered + "(2, 2)"), Lines{"trips"});
  // Its values may be the source's own codes, or are none of the table's.
  for (const char* cities : {"(1, 2), (2, 1)", "(1, 'a')"}) {
    after(schema + "INSERT INTO trips VALUES (2, 2); INSERT INTO dim_cities VALUES " + cities);
    learn_schema();
    EXPECT_EQ(read().relations.at("trips").references, Columns{}) << cities;
  }
}

TEST_P(References, AMetricMayHaveASurrogate) {
  config.metrics = {{"m", "SELECT a AS id FROM t"}};
  const std::string made = "CREATE TABLE t(a); INSERT INTO t VALUES ";
  EXPECT_EQ(differences(made, "(1), (2)", "(3), (3)"), (Lines{"m", "t"}));
  EXPECT_EQ(differences(made, "(1), (2)", "(3), (4)"), Lines{"t"});
  EXPECT_EQ(rows("m"), (Lines{"'(unique)'", "'(unique)'"}));
}

TEST_P(References, AnIntegerPrimaryKeyIsNoSurrogateByItself) {
  config.volatiles.clear();
  EXPECT_EQ(differences("CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO t VALUES ", "(1)", "(2)"),
            Lines{"t"});
}

INSTANTIATE_TEST_SUITE_P(In, References, testing::Values("sqlite"), kind_of_database);

class Counter : public DatabaseTest {
 protected:
  Columns surrogates_after(const std::string& script) { return after(kSchema + script).relations.at("t").surrogates; }

  const std::string kSchema = "CREATE SEQUENCE s; CREATE TABLE t(id INT DEFAULT nextval('s') PRIMARY KEY, n INT);";
};

TEST_P(Counter, IsASurrogateOnlyIfItsValuesWereDrawn) {
  EXPECT_EQ(surrogates_after("INSERT INTO t(n) VALUES (1), (2)"), Columns{"id"});
  EXPECT_EQ(surrogates_after("INSERT INTO t VALUES (1, 1), (2, 2)"), Columns{});
  EXPECT_EQ(surrogates_after("INSERT INTO t(n) VALUES (1); INSERT INTO t VALUES (70, 2)"), Columns{});
  config.records.emplace().key = {"ID"};
  EXPECT_EQ(surrogates_after("INSERT INTO t(n) VALUES (1), (2)"), Columns{});
}

TEST_P(Counter, StaysWhatItWasInTheCleanRun) {
  const State clean = after(kSchema + "INSERT INTO t(n) VALUES (5)");
  learn_schema();
  EXPECT_EQ(differing_relations(clean, after(kSchema + "INSERT INTO t VALUES (9, 5)")), Lines{});
}

INSTANTIATE_TEST_SUITE_P(In, Counter, testing::Values("duckdb", "postgres"), kind_of_database);

class Serial : public Counter {};

TEST_P(Serial, AndIdentityColumnsAreFoundUnlessALoaderSetTheSequence) {
  const State state = after(
      "CREATE TABLE t(a serial, b bigint GENERATED ALWAYS AS IDENTITY, n INT);"
      "INSERT INTO t(n) VALUES (1)");
  EXPECT_EQ(state.relations.at("t").surrogates, (Columns{"a", "b"}));
  EXPECT_EQ(surrogates_after("INSERT INTO t SELECT i, i FROM generate_series(1, 40) i; SELECT setval('s', 40)"),
            Columns{});
  EXPECT_EQ(surrogates_after("CREATE UNIQUE INDEX ON t(n); INSERT INTO t(n) SELECT generate_series(1, 33)"),
            Columns{"id"});
}

INSTANTIATE_TEST_SUITE_P(In, Serial, testing::Values("postgres"), kind_of_database);

TEST(Masks, AWildcardHidesOnlyWhatItNames) {
  const Lines names = {"orders", "shop.db/orders"};
  const Lines columns = {"day", "change_log", "total"};
  EXPECT_EQ(Masks({"*.d*", "*_log"}).rules(names, columns).masked, Columns{"day"});
  EXPECT_EQ(Masks({"shop.*/*.total"}).rules(names, columns).masked, Columns{"total"});
  EXPECT_TRUE(Masks({"ORD*"}).hides(names));
  EXPECT_FALSE(Masks({"orders.*", "ord?rs"}).hides(names));
}

TEST(Masks, TheMostPreciseToleranceCounts) {
  Config config;
  config.tolerance = {{"*.*", 1}, {"*.t*", 2}, {"shop.db/orders.TAX", 3}};
  EXPECT_EQ(Masks({}, {}, config).rules({"orders", "shop.db/orders"}, {"n", "tax", "total"}).tolerance,
            (std::map<std::string, double>{{"n", 1}, {"tax", 3}, {"total", 2}}));
}

TEST(SomeRows, AreComparedAsRelationsAre) {
  const auto row = [](const char* id, const char* amount) {
    return Row{{CellKind::Integer, id}, {CellKind::Real, amount}};
  };
  const Rows clean{{"id", "amount"}, {row("1", "1.5"), row("2", "2.5")}};
  const Rows close{{"id", "amount"}, {row("2", "2.5000000000001"), row("1", "1.5")}};
  const Rows swapped{{"id", "amount"}, {row("1", "2.5"), row("2", "1.5")}};
  EXPECT_FALSE(same_rows(clean, close, {}));
  EXPECT_TRUE(same_rows(clean, close, {{"amount", 1e-9}}));
  EXPECT_TRUE(same_rows(clean, close, {}, 1e-10));
  EXPECT_FALSE(same_rows(clean, close, {{"amount", 1e-15}}, 1e-10));
  EXPECT_FALSE(same_rows(clean, swapped, {{"amount", 1e-9}}));
  const Rows bare{{"id"}, {{{CellKind::Integer, "1"}}}};
  EXPECT_TRUE(same_rows(bare, {{"amount", "id"}, {{{}, {CellKind::Integer, "1"}}}}, {{"amount", 1e-9}}));
  EXPECT_FALSE(same_rows(bare, {{"id", "amount"}, {row("1", "0")}}, {{"amount", 1e-9}}));
}

}  // namespace
}  // namespace rerunproof::test
