// What every kind of target must do. Each is written by its own real tool, in its own types.
#include <fmt/core.h>

#include <functional>

#include "compare/fingerprint.h"
#include "engine/targets/inspection.h"
#include "engine/targets/parse_target.h"
#include "model/buckets.h"
#include "model/target_kind.h"
#include "servers/postgres/cluster.h"
#include "tests/support/open_endpoint.h"
#include "tests/targets/fixture.h"
#include "tests/targets/mongodb_server.h"
#include "tests/targets/mysql_server.h"
#include "tests/targets/redis_server.h"

namespace rerunproof::test {
namespace {
namespace fs = std::filesystem;
using testing::HasSubstr;

struct Sample {
  const char* sql;
  const char* csv;
  const char* json;
};

constexpr const char* kColumns =
    "id BIGINT, total DECIMAL(10, 2), ratio DOUBLE, paid BOOLEAN, day DATE, seen TIMESTAMPTZ, note TEXT";
const std::vector<Sample> kSamples = {
    {"1, 12.00, 0.1, true, '2026-03-01', '2026-03-01T08:28:00Z', 'a, \"é\"'",
     "1,12.00,0.1,true,2026-03-01,2026-03-01T08:28:00Z,\"a, \"\"é\"\"\"",
     R"("id":1,"total":12.00,"ratio":0.1,"paid":true,"day":"2026-03-01","seen":"2026-03-01T08:28:00Z","note":"a, \"é\"")"},
    {"9007199254740993, -0.50, 1e300, false, '1969-12-31', '1969-12-31T23:59:59.000001Z', ''",
     "9007199254740993,-0.50,1e300,false,1969-12-31,1969-12-31T23:59:59.000001Z,\"\"",
     R"("id":9007199254740993,"total":-0.5,"ratio":1e300,"paid":false,"day":"1969-12-31",)"
     R"("seen":"1969-12-31T23:59:59.000001Z","note":"")"},
    {"3, NULL, NULL, NULL, NULL, NULL, NULL", "3,,,,,,", R"("id":3)"}};

struct Kind {
  const char* name;
  TargetSpec spec;
  bool needs_stacks = false;
};
void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

class Contract : public TargetTest, public testing::WithParamInterface<Kind> {
 protected:
  void SetUp() override {
    config.targets = {GetParam().spec};
    NEEDS_TOOL(!GetParam().needs_stacks || use_stacks(), "no DuckDB or deltalake; run ci/install-stacks.sh");
    server_context.run = [this](const Command& command, const auto& /*env*/, auto /*files*/, const auto& on_stdout) {
      on_stdout(folder.shell(command.words.front()).out);
    };
    if (GetParam().spec.kind == "iceberg") {
      NEEDS_PYICEBERG();
    }
    if (is_in_a_bucket(GetParam().spec)) {
      NEEDS_MINIO();
      config.folder = "/";
      server_context.files = folder.path();
    }
    if (GetParam().spec.kind == "mysql") use_server<MysqlServer>();
    if (GetParam().spec.kind == "mongodb") use_server<MongodbServer>();
    if (GetParam().spec.kind == "redis") use_server<RedisServer>();
    if (GetParam().spec.kind != "postgres") return;
    NEEDS_TOOL(postgres::installed_server(), "PostgreSQL's server is not installed");
    server_.emplace(ServerOptions{}, ServerContext{}).ask("");
    config.targets[0].location = postgres::conninfo_of(server_->settings_for("postgres"));
  }

  bool is_files() const { return is_on_disk(GetParam().spec); }

  void remove_target() {
    remove_tree(location());
    if (server_) run_in_postgres("DROP TABLE IF EXISTS orders");
    if (clear_server_) clear_server_();
  }

  fs::path location() const {
    return folder.path() / fs::path(mirror_path_of(GetParam().spec.location)).relative_path();
  }

  // Replaces the target with the relation `orders`, holding these samples.
  void store(const std::vector<std::size_t>& chosen) {
    remove_target();
    std::string sql = fmt::format("CREATE TABLE orders({});", kColumns);
    std::string csv = "id,total,ratio,paid,day,seen,note\n";
    std::string json;
    for (const std::size_t i : chosen) {
      sql += fmt::format("INSERT INTO orders VALUES ({});", kSamples[i].sql);
      csv += fmt::format("{}\n", kSamples[i].csv);
      json += fmt::format("{{{}}}\n", kSamples[i].json);
    }
    const std::string kind = GetParam().name;
    if (fill_server_) fill_server_(sql, json);
    if (kind == "Sqlite") shell("sqlite3 app.db " + shell_quote(sql));
    if (kind == "DuckDb") duckdb("app.duckdb", sql);
    if (kind == "Csv") folder.write("orders/part.csv", csv);
    if (kind == "Bucket") upload("lake/orders/part.csv", csv);
    if (kind == "Postgres") run_in_postgres(replace_all(sql, "DOUBLE", "DOUBLE PRECISION"));
    if (kind == "JsonLines" || kind.starts_with("Command")) folder.write("orders/part.jsonl", json);
    if (kind == "Parquet")
      duckdb(":memory:", sql + "COPY orders TO 'orders' (FORMAT parquet, PARTITION_BY (day, paid));");
    if (kind == "Delta") {
      duckdb(":memory:", sql + "COPY orders TO 'orders' (FORMAT parquet, PER_THREAD_OUTPUT);");
      python("import deltalake\ndeltalake.convert_to_deltalake('orders')");
    }
    if (kind == "Iceberg") {
      duckdb(":memory:", sql + "COPY orders TO '.rows' (FORMAT parquet);");
      pyiceberg(
          "from iceberg_tables import *\nrows = pq.read_table('.rows')\n"
          "catalog('sqlite://').create_table('default.orders', rows.schema, os.path.abspath('orders')).append(rows)");
    }
  }

  std::vector<fs::path> files() const {
    if (!is_files()) return {};
    if (!fs::is_directory(location())) return {location()};
    std::vector<fs::path> found;
    for (const auto& entry : fs::recursive_directory_iterator(location())) {
      if (entry.is_regular_file()) found.push_back(entry.path());
    }
    return found;
  }

 private:
  template <typename RealServer>
  void use_server() {
    NEEDS_TOOL(RealServer::is_installed(), "its server is not installed; `rerunproof doctor` says how to get it");
    const auto server = std::make_shared<RealServer>();
    config.targets[0].location = server->dsn();
    server_context.run = nullptr;  // So that it is read as `checksum` reads it, and is not copied.
    clear_server_ = [server] { server->clear(); };
    fill_server_ = [server](const std::string& sql, const std::string& json) { server->store(sql, json); };
  }

  void run_in_postgres(const std::string& sql) {
    postgres::Connection(postgres::parse_dsn(config.targets[0].location)).run(sql);
  }

  void upload(const std::string& key, const std::string& content) {
    Endpoint& bucket = *targets().endpoints().at(0);
    bucket.begin(Stage::Run);
    OpenEndpoint open(bucket);
    const Variables env = open.environment();
    folder.write(".object", content);
    shell(fmt::format("curl -fsS --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u {}:{} -T .object {}/{}",
                      env.at("AWS_ACCESS_KEY_ID"), env.at("AWS_SECRET_ACCESS_KEY"), env.at("AWS_ENDPOINT_URL"), key));
    open.settle();
  }

  std::optional<postgres::Cluster> server_;
  std::function<void()> clear_server_;
  std::function<void(const std::string&, const std::string&)> fill_server_;
};

class FileContract : public Contract {};

TEST_P(Contract, TheSameRowsGiveTheSameCellsAndChecksum) {
  store({2, 0, 1});
  EXPECT_EQ(relations(), Lines{"orders"});
  EXPECT_EQ(rows("orders"), (Lines{"NULL 3 NULL NULL NULL NULL NULL",
                                   "'1969-12-31' 9007199254740993 '' 0 1e+300 '1969-12-31T23:59:59.000001Z' -0.5",
                                   "'2026-03-01' 1 'a, \"é\"' 1 0.1 '2026-03-01T08:28:00Z' 12"}));
  // Baselines and certificates keep checksums, so this one must not change from release to release either.
  EXPECT_EQ(checksum_of(read().relations.at("orders")).hex(), "dccaf963b724dc1f08da8fccad0c6892");
  EXPECT_EQ(rows("absent"), Lines{});
  for (const fs::path& file : files()) {
    EXPECT_NE(targets().role_of(fs::relative(file, folder.path())), FileRole::None) << file;
  }
}

TEST_P(Contract, OrderIsNoDifferenceButADuplicateIs) {
  store({0, 1});
  const State first = read();
  store({1, 0});
  EXPECT_EQ(read().whole, first.whole);
  store({0, 1, 0, 0});
  const State doubled = read();
  EXPECT_EQ(differing_relations(first, doubled), Lines{"orders"});
  EXPECT_NE(doubled.whole, first.whole);
}

TEST_P(Contract, AnswersQueriesEvenOnceItIsGone) {
  config.metrics = {{"revenue", "SELECT count(*) AS n, sum(total) AS total FROM orders; -- all of it"}};
  config.watermark = "SELECT 'orders', max(seen) FROM orders";
  options.masked = {"orders.TOTAL"};
  EXPECT_EQ(relations(), Lines{});
  store({0, 1, 2});
  learn_schema();
  State state = read();
  EXPECT_EQ(lines_of(state.relations.at("revenue").shown), Lines{"3 11.5"});
  EXPECT_EQ(lines_of(state.watermark), Lines{"'orders' '2026-03-01T08:28:00Z'"});
  EXPECT_THAT(state.relations.at("orders").columns, testing::Not(testing::Contains("total")));

  config.metrics["revenue"] = "DELETE FROM orders RETURNING id";
  EXPECT_THAT(why_unreadable(), HasSubstr("metric revenue: it must be one statement that only reads"));
  config.metrics["revenue"] = "SELECT count(*) AS n, sum(total) AS total FROM orders";
  remove_target();
  state = read();
  EXPECT_EQ(lines_of(state.relations.at("revenue").shown), Lines{"0 NULL"});
  EXPECT_EQ(lines_of(state.watermark), Lines{"'orders' NULL"});
  EXPECT_FALSE(fs::exists(location()));
}

TEST_P(FileContract, IsInspectedUntouchedAndUnreadableOnceTorn) {
  store({0, 1});
  const std::string listing = "find . ! -name '.*' -printf '%p %s %T@\\n' | sort";
  const std::string before = folder.shell(listing).out;
  const TargetSpec spec = parse_target(location().string());
  EXPECT_EQ(spec.kind, GetParam().spec.kind);
  const Relation inspected = TargetInspection(spec, {}).fingerprints(2, false).at("orders");
  EXPECT_EQ(folder.shell(listing).out, before);
  EXPECT_TRUE(same_rows(inspected, read().relations.at("orders")));

  for (const fs::path& file : files()) fs::resize_file(file, fs::file_size(file) / 2);
  EXPECT_THAT(why_unreadable(), testing::StartsWith(GetParam().spec.location + ": "));
  EXPECT_THAT(why_unreadable(), testing::Not(HasSubstr(folder.path().string())));
}

const std::vector<Kind> kFileKinds = {
    {"Sqlite", {"sqlite", "app.db"}},        {"Csv", {"files", "orders"}},
    {"JsonLines", {"files", "orders"}},      {"DuckDb", {"duckdb", "app.duckdb"}, true},
    {"Parquet", {"files", "orders"}, true},  {"Delta", {"delta", "orders"}, true},
    {"Iceberg", {"iceberg", "orders"}, true}};
const Command kNothing = {{"true"}};
const std::vector<Kind> kServerKinds = {
    {"Postgres", {"postgres", "unused"}},
    {"Mysql", {"mysql", "unused"}},
    {"Mongodb", {"mongodb", "unused"}},
    {"Redis", {"redis", "unused"}},
    {"Bucket", {"files", "s3://lake/orders"}},
    {"Command", {"command", "orders", {{"orders", {{"cat orders/part.jsonl"}}}}, kNothing, kNothing}},
    {"CommandFiles", {"command", "orders", {{"orders", {{"cat orders/part.jsonl"}}}}, {}, {}, {}, {"orders"}}}};

INSTANTIATE_TEST_SUITE_P(Targets, Contract, testing::ValuesIn(kFileKinds), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Targets, FileContract, testing::ValuesIn(kFileKinds), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Servers, Contract, testing::ValuesIn(kServerKinds), testing::PrintToStringParamName());

TEST(TargetKinds, EachIsHeldToTheContract) {
  for (const TargetKind& kind : all_target_kinds()) {
    const auto is_of_it = [&](const Kind& each) { return each.spec.kind == kind.name; };
    EXPECT_TRUE(std::ranges::any_of(kind.is_on_disk() ? kFileKinds : kServerKinds, is_of_it))
        << kind.name << " has no case in " << __FILE__;
  }
}

TEST(ParseTarget, TellsTheKindOfWhatIsNotThereYet) {
  const std::map<std::string, TargetSpec> cases = {{"./new/../app.sqlite3", {"sqlite", "app.sqlite3"}},
                                                   {"W.DuckDB", {"duckdb", "W.DuckDB"}},
                                                   {"new/", {"files", "new"}},
                                                   {"new/*/part-*", {"files", "new/*/part-*"}},
                                                   {"rows.csv.gz", {"files", "rows.csv.gz"}},
                                                   {"delta:lake/orders/", {"delta", "lake/orders"}},
                                                   {"duckdb:a:b.db", {"duckdb", "a:b.db"}},
                                                   {"postgresql://h/db", {"postgres", "postgresql://h/db"}}};
  for (const auto& [text, spec] : cases) EXPECT_EQ(parse_target(text), spec) << text;
  for (const char* text : {"", "warehouse", "sqlite:", "oracle://h/a.db", "command:ls"})
    EXPECT_THROW(parse_target(text), UsageError) << text;
  for (const char* text : {"s3a://lake/orders/", "files:s3a://lake/orders", "delta:s3a://key:secret@lake/t"}) {
    EXPECT_THAT([&] { parse_target(text); },
                testing::ThrowsMessage<UsageError>(testing::StrEq(
                    "a target at s3a:// is not supported; give a local path, an s3:// URL or a database's URI")));
  }
}

}  // namespace
}  // namespace rerunproof::test
