#include "servers/mongodb/conversation.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "servers/mongodb/client_settings.h"
#include "servers/mongodb/document.h"

namespace rerunproof::mongodb {
namespace {

using testing::ElementsAre;
using Lines = std::vector<std::string>;

std::string request(const std::string& members, const std::string& sequences = "") {
  return bytes_of(
      Message{.id = 7, .body = Builder().json(members.c_str()).text("$db", "shop").finish(), .sequences = sequences});
}

std::string body_of(std::string_view bytes) { return take_message(bytes).value().body; }

// A connection to a server that answers each request with the same reply.
class Talk {
 public:
  void hear(std::string_view piece) {
    received_ += piece;
    std::string_view rest = received_;
    while (const std::optional<wire::Frame> frame = conversation_.from_client(rest)) {
      note(*frame);
      to_server += frame->passed;
      to_client += frame->answered;
      if (!conversation_.awaits_commit()) continue;
      std::string_view reply = reply_;
      const wire::Frame answer = conversation_.from_server(reply).value();
      note(answer);
      to_client += answer.passed;
    }
    received_ = rest;
  }

  Lines points;
  std::string to_server;
  std::string to_client;

 private:
  void note(const wire::Frame& frame) {
    if (!frame.point) return;
    points.push_back(fmt::format("{} {}{}{}{}", kMomentNames[static_cast<int>(frame.point->moment)], frame.point->label,
                                 frame.point->only_reads ? ", reads" : "", frame.point->commits ? ", commits" : "",
                                 frame.point->removes ? ", removes" : ""));
  }

  const std::string reply_ = request(R"("ok": 1, "hosts": ["./server.sock"], "topologyVersion": {})");
  std::string received_;
  Transactions transactions_;
  Conversation conversation_{{.address = "db:27017",
                              .set_name = "main",
                              .search = [](const auto& fits) { return fits("pencil"); },
                              .inspect = [](const Request&) {},
                              .remark = [](const std::string&) {}},
                             transactions_};
};

const std::string kInTransaction =
    R"("lsid": {"id": {"$binary": {"base64": "AAAAAAAAAAAAAAAAAAAAAA==", "subType": "04"}}}, "txnNumber": 1, "autocommit": false)";

std::string login_step(const std::string& command, const std::string& payload) {
  Builder body;
  body.number(command, 1).text("mechanism", "SCRAM-SHA-1").binary("payload", payload).text("$db", "admin");
  return bytes_of(Message{.body = body.finish()});
}

std::string legacy_hello() {
  using namespace std::string_literals;
  std::string bytes = "?\0\0\0\1\0\0\0\0\0\0\0\xd4\7\0\0\0\0\0\0admin.$cmd\0\0\0\0\0\1\0\0\0"s +
                      Builder().json(R"("isMaster": 1, "compression": ["zlib"])").finish();
  bytes.front() = static_cast<char>(bytes.size());
  return bytes;
}

std::string whole_conversation() {
  const std::string documents = std::string("\1\23\0\0\0documents\0", 15) + std::string(kEmptyDocument);
  return legacy_hello() + login_step("saslStart", "n,,n=ann,r=abc") +
         login_step("saslContinue", "c=biws,r=abc,p=AAAA") +
         request(R"("find": "orders", "filter": {"a": [1, {"$regex": "x", "$options": ""}]})") +
         request(R"("ping": 1)") + request(R"("insert": "stage_1772352000", )" + kInTransaction, documents) +
         request(R"("commitTransaction": 1, )" + kInTransaction) + request(R"("delete": "orders")") +
         request(R"("aggregate": "stage", "pipeline": [{"$merge": {"into": {"db": "a", "coll": "orders"}}}])") +
         request(R"("endSessions": [])");
}

template <typename Value>
Value sample(const rc::Gen<Value>& generator, std::uint64_t seed) {
  return generator(rc::Random(seed), rc::kNominalSize).value();
}

TEST(MongodbConversation, FindsTheSamePointsHoweverTheBytesAreSplit) {
  const std::string bytes = whole_conversation();
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Talk talk;
    const auto size = sample(rc::gen::inRange<std::size_t>(1, 200), seed);
    for (std::size_t at = 0; at < bytes.size(); at += size) talk.hear(bytes.substr(at, size));
    EXPECT_THAT(
        talk.points,
        ElementsAre("before find orders, reads", "after find orders, reads", "before insert stage_*",
                    "after insert stage_*", "before commitTransaction, commits", "after commitTransaction, commits",
                    "before delete orders, commits, removes", "after delete orders, commits, removes",
                    "before $merge orders, commits", "after $merge orders, commits"));
  }
}

TEST(MongodbConversation, ThinsOutRepeatsOnlyInATransaction) {
  Talk inside;
  Talk outside;
  for (int turn = 0; turn < 20; ++turn) {
    inside.hear(request(R"("insert": "orders", )" + kInTransaction));
    outside.hear(request(R"("insert": "orders")"));
  }
  EXPECT_EQ(inside.points.size(), 12U);
  EXPECT_EQ(outside.points.size(), 40U);
}

TEST(MongodbConversation, AHelloIsAnsweredAtOnceAndNamesWhatWasDialled) {
  Talk talk;
  talk.hear(request(R"("hello": 1, "compression": ["zlib"], "maxAwaitTimeMS": 10000, "topologyVersion": {})"));
  EXPECT_EQ(json_of(body_of(talk.to_server)), R"({ "hello" : 1, "$db" : "shop" })");
  EXPECT_EQ(json_of(body_of(talk.to_client)),
            R"({ "ok" : 1, "$db" : "shop", "hosts" : [ "db:27017" ], "primary" : "db:27017", "me" : "db:27017", )"
            R"("setName" : "main" })");
}

TEST(MongodbConversation, SaysWhatIsWrongWithAMessage) {
  const auto complaint_about = [](std::size_t place, char byte) -> std::string {
    std::string bytes = request(R"("ping": 1)");
    bytes[place] = byte;
    try {
      Talk().hear(bytes);
    } catch (const wire::BadMessage& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(complaint_about(3, 0x7f), testing::StartsWith("a message claims to have 21307"));
  EXPECT_EQ(complaint_about(12, '\xdc'), "opcode 2012 is neither OP_MSG nor OP_QUERY");
  EXPECT_EQ(complaint_about(16, 4), "a message has an unknown flag");
  EXPECT_EQ(complaint_about(20, 2), "a message has a section that the protocol does not allow");
  EXPECT_EQ(complaint_about(22, 1), "a part of a message is longer than the message");
  EXPECT_EQ(complaint_about(25, 0x55), "a message holds a document that is not BSON");
}

TEST(MongodbConversation, PassesOnOnlyWholeMessagesWhateverItHears) {
  const std::string sound = whole_conversation();
  const auto changes = rc::gen::container<std::vector<std::pair<std::size_t, char>>>(
      3, rc::gen::pair(rc::gen::inRange<std::size_t>(0, sound.size()), rc::gen::arbitrary<char>()));
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    std::string bytes = sound;
    for (const auto& [place, byte] : sample(changes, seed)) bytes[place] = byte;
    if (seed % 10 == 0) bytes = bytes.substr(0, seed % 40) + sample(rc::gen::arbitrary<std::string>(), seed);
    Talk talk;
    try {
      talk.hear(bytes);
    } catch (const wire::BadMessage&) {
      ++refused;
    }
    for (std::string_view rest = talk.to_server; !rest.empty();) ASSERT_TRUE(take_message(rest)) << "seed " << seed;
  }
  EXPECT_GT(refused, 500);
  EXPECT_LT(refused, 2900);
}

TEST(MongodbSetName, IsFoundInAUrlAProgramOrASetting) {
  const std::map<std::string, std::string> cases = {{"URL=mongodb://db/?w=1&replicaSet=main-0&tls=true", "main-0"},
                                                    {"MongoClient(host, replicaset='main')", "main"},
                                                    {"MONGO_REPLICA_SET=main\n", "main"},
                                                    {"{\"replicaSet\": \"main\"}", "main"},
                                                    {"MongoClient(host, replicaSet=name)", "rs0"}};
  for (const auto& [text, name] : cases) {
    const TempFolder files;
    write_file(files.path() / "settings", text);
    EXPECT_EQ(find_set_name(files.path()), name) << text;
  }
}

}  // namespace
}  // namespace rerunproof::mongodb
