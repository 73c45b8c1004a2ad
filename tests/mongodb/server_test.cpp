// The throwaway server, as a driver and the comparison see it.
#include "engine/targets/target_set.h"
#include "tests/mongodb/fixture.h"
#include "tests/support/open_endpoint.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Names = std::vector<std::string>;

class MongodbThrowaway : public WithMongodb {
 protected:
  void SetUp() override {
    WithMongodb::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    config_.targets = {{"mongodb", kThrowaway}};
    targets_.emplace(config_, own_.path(),
                     ServerContext{.run = [](auto&&...) {},
                                   .remark = [this](const std::string& text) { *remark.lock() = text; },
                                   .files = folder.path()});
    open_.emplace(server());
    empty = server().save();
  }

  Server& server() { return dynamic_cast<Server&>(*targets_->endpoints().at(0)); }
  State read() { return targets_->read(folder.path(), options); }
  void learn_schema() { options.schema = targets_->schema(folder.path()); }

  // The script is no file of the project's.
  std::string python(const std::string& script, const std::string& login = "") {
    const Finished done = folder.shell(
        "python3 -c " +
        shell_quote(fmt::format(
            "import datetime, os, sys, uuid, bson, pymongo\nfrom bson import ObjectId\n"
            "client = pymongo.MongoClient('127.0.0.1', {}, {})\ndb = client.shop\n{}\nsys.stdout.flush(); os._exit(0)",
            open_->port(), login, script)));
    open_->settle();
    return std::string(trim(done.out + done.err));
  }

  State after(const std::string& script) {
    server().load(empty);
    EXPECT_EQ(python(script), "");
    return read();
  }

  std::string empty;
  ReadOptions options;
  Guarded<std::string> remark;

 private:
  Config config_;
  TempFolder own_;
  std::optional<TargetSet> targets_;
  std::optional<OpenEndpoint> open_;
};

TEST_F(MongodbThrowaway, IsPutBackExactly) {
  ASSERT_EQ(python(R"(
db.create_collection("names", collation={"locale": "en", "strength": 1}, validator={"n": {"$gt": 0}})
db.names.create_index("n", unique=True, collation={"locale": "simple"})
db.expiring.create_index([("words", "text")])
db.names.insert_many([{"_id": 9 - n, "n": n, "x": 1.0} for n in range(5)], bypass_document_validation=True)
db.create_collection("last", capped=True, size=4096, max=2).insert_many([{"_id": n} for n in range(3)])
db.create_collection("series", timeseries={"timeField": "t", "metaField": "m"})
db.series.insert_many([{"t": datetime.datetime(2026, 1, n), "m": n % 2, "v": n} for n in (3, 1, 2)])
db.expiring.create_index("t", expireAfterSeconds=0)
db.command("create", "shown", viewOn="names", pipeline=[{"$match": {"n": 1}}])
db.command("createUser", "ann", pwd="made-up", roles=["read"])
client.Other.big.insert_many({"_id": n} for n in range(2000)))"),
            "");
  const std::string show = R"(
print(client.list_database_names(), db.command("usersInfo")["users"], client.Other.big.count_documents({}))
for each in sorted(db.list_collections(), key=lambda each: each["name"]):
    if not each["name"].startswith("system."):
        print(each["name"], each["options"], each["type"] == "view" or db[each["name"]].index_information(),
              db.series.distinct("v") if each["name"] == "series" else list(db[each["name"]].find())))";
  const std::string expected = python(show);
  ASSERT_THAT(expected, HasSubstr("[{'_id': 9, 'n': 0, 'x': 1.0}, {'_id': 8"));
  const std::string full = server().save();
  for (const char* change : {R"(
db.names.delete_one({"n": 1}); db.last.insert_one({}); db.expiring.drop_indexes(); db.command("dropUser", "ann")
db.series.insert_one({"t": datetime.datetime(2026, 2, 1), "v": 9}); client.Other.big.update_one({}, {"$set": {"a": 1}}))",
                             "client.drop_database('Other'); client.other.big.insert_one({}); db.names.rename('x')"}) {
    ASSERT_EQ(python(change), "");
    EXPECT_NE(server().save(), full);
    server().load(full);
    EXPECT_EQ(python(show), expected);
  }
  server().load(empty);
  EXPECT_EQ(python(show), "['admin', 'config', 'local'] [] 0");
  server().load(full);
  EXPECT_EQ(python(show), expected);
}

TEST_F(MongodbThrowaway, MatchesGeneratedIdsByValueAtAnyDepth) {
  const auto load = [&](const std::string& top, const std::string& nested, const std::string& given = "1") {
    return after(fmt::format(R"(
db.kinds.create_index("code", unique=True)
a, b = db.kinds.insert_many([{{"code": code, "seen": str(uuid.uuid4())}} for code in "ab"]).inserted_ids
db.items.insert_one({{"kind": {}, "parts": [{{"_id": ObjectId(), "kinds": [{}]}}], "from": ObjectId("{}" * 24)}}))",
                             top, nested, given));
  };
  options.masked = {"shop.kinds.seen"};
  load("a", "a, str(b)");
  learn_schema();
  const State clean = read();
  EXPECT_THAT(differing_relations(clean, load("a", "a, str(b)")), ElementsAre());
  for (const State& wrong : {load("b", "a, str(b)"), load("a", "b, str(b)"), load("a", "a, str(a)"),
                             load("a", "ObjectId(), str(b)"), load("a", "a, str(b)", "2")})
    EXPECT_THAT(differing_relations(clean, wrong), ElementsAre("shop.items"));
}

TEST_F(MongodbThrowaway, GivesCanonicalCellsAndItsShape) {
  const State typed = after(R"(
db.t.create_index("n", unique=True)
db.t.insert_one({"_id": 1, "n": bson.Decimal128("1.50"), "at": datetime.datetime(2026, 3, 1, 8, 28, 0, 250000),
                 "in": {"b": [bson.Int64(2), 1e3], "a": None}, "yes": True, "no": None}))");
  const State plain = after(R"(
db.t.insert_one({"_id": 1.0, "yes": 1, "n": 1.5, "at": "2026-03-01T08:28:00.25Z", "in": '{"a":null,"b":[2,1000]}',
                 "no": None}))");
  EXPECT_THAT(differing_relations(typed, plain), ElementsAre());
  ASSERT_EQ(typed.shape.size(), 1U);
  EXPECT_EQ(typed.shape.begin()->description, "unique index (n)");
  EXPECT_TRUE(plain.shape.empty());
}

TEST_F(MongodbThrowaway, ForgetsOpenTransactionsAndRetryableWrites) {
  const std::string write = R"(
session = client.start_session()
session._server_session.session_id = {"id": bson.Binary(b"0123456789abcdef", 4)}
db.t.insert_one({"_id": 1}, session=session)
session.start_transaction()
db.t.insert_one({"_id": 2}, session=session))";
  EXPECT_EQ(after(write).relations.at("shop.t").rows, 1U);
  EXPECT_EQ(after(write).relations.at("shop.t").rows, 1U);
  EXPECT_EQ(python(R"(db.command("insert", "t", documents=[{"_id": 2}], maxTimeMS=5000)
db.t.with_options(write_concern=pymongo.WriteConcern(w=3)).insert_one({})
db.t.with_options(write_concern=pymongo.WriteConcern(w=0)).insert_one({}))"),
            "");
  EXPECT_EQ(read().relations.at("shop.t").rows, 4U);
}

TEST_F(MongodbThrowaway, FindsThePasswordOrAsksForIt) {
  folder.write("settings.py", "LOGIN = ('ann', 'first one!')\nURL = 'mongodb://bob:sec%40ond@db/shop'\n");
  const std::string ping = "print(db.command('ping')['ok'])";
  EXPECT_EQ(python(ping, "username='ann', password='first one!', authMechanism='SCRAM-SHA-1'"), "1.0");
  EXPECT_EQ(python(ping, "username='bob', password='sec@ond', authMechanism='SCRAM-SHA-256'"), "1.0");
  EXPECT_EQ(*remark.lock(), "");
  EXPECT_THAT(python(ping, "username='eve', password='written nowhere'"), HasSubstr("give it as `password`"));
  EXPECT_THAT(*remark.lock(), HasSubstr("Give it as `password`"));
}

TEST_F(MongodbThrowaway, WhatCannotBeResetIsABlindSpot) {
  EXPECT_EQ(python(R"(
for attempt in (lambda: client.admin.command("shutdown"), lambda: client.admin.command("fsync", lock=True),
                lambda: client.admin.command("setParameter", ttlMonitorEnabled=True), lambda: client.local.t.insert_one({})):
    try:
        attempt()
    except pymongo.errors.OperationFailure as error:
        print(error.code, end=" ")
db.t.insert_one({})
db.t.watch().close())"),
            "13 13 13 13");
  Names names;
  for (const BlindSpot& spot : server().blind_spots()) names.push_back(spot.name);
  EXPECT_THAT(names, ElementsAre("mongodb fsync", "mongodb insert", "mongodb oplog", "mongodb setParameter",
                                 "mongodb shutdown"));
}

}  // namespace
}  // namespace rerunproof::test
