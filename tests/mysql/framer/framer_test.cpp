// Statements, the framer and the login, with no server.
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/socket.h>

#include "servers/mysql/connection.h"
#include "servers/mysql/conversation.h"
#include "servers/mysql/packets.h"

namespace rerunproof::mysql {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

constexpr std::uint64_t kSeeds = 300;

template <typename Value>
Value drawn(const rc::Gen<Value>& generator, std::uint64_t seed) {
  return generator(rc::Random(seed), rc::kNominalSize).value();
}

class NoHost : public Host {
  void admit(const std::string&) override {}
  void inspect(const Statement&) override {}
  Traits traits() override { return {}; }
  void note_change(bool) override {}
  void note_long_call() override {}
  void note_refused_syntax(const std::string&) override {}
};

std::string packets(const Texts& payloads, std::uint8_t number) {
  std::string bytes;
  for (const std::string& payload : payloads) bytes += make_packet(payload, number);
  return bytes;
}

const std::string kOk = "\0\0\0\2\0\0\0"s;
const std::string kEof = "\xfe\0\0\2\0"s;
const std::string kRequests = packets({"\3select a from t"}, 0) + packets({"\x16insert into t values (?)"}, 0) +
                              packets({"\x17\1\0\0\0"s}, 0) +
                              packets({"\3load data local infile 'f' into table t"}, 0) + packets({"1\n", ""}, 2) +
                              packets({"\3delete from t; commit"}, 0);
const Texts kReplies = {packets({"\1", "def", kEof, "\xfb", "\0"s, kEof}, 1),
                        packets({"\0\1\0\0\0\0\0\1\0\0\0\0"s, "def", kEof}, 1),
                        packets({kOk}, 1),
                        packets({"\xfb"s + "f"}, 1),
                        packets({kOk}, 4),
                        packets({kOk}, 1),
                        packets({kOk}, 1)};

// Feeds both sides a few bytes at a time, and gives the points.
Texts points_of(const std::string& requests, const Texts& replies, std::size_t piece) {
  NoHost host;
  Conversation conversation(host, {.has_multi_statements = true, .status = kAutocommit}, false);
  Texts points;
  const auto note = [&](const std::optional<wire::Frame>& frame) {
    if (frame && frame->point)
      points.push_back(kMomentNames[static_cast<int>(frame->point->moment)] + (" " + frame->point->label));
    return frame.has_value();
  };
  std::string from_client;
  auto reply = replies.begin();
  for (std::size_t at = 0; at < requests.size() + piece * replies.size(); at += piece) {
    std::string_view rest = from_client += requests.substr(std::min(at, requests.size()), piece);
    while (note(conversation.from_client(rest))) {
    }
    from_client = std::string(rest);
    if (!conversation.awaits_commit() || reply == replies.end()) continue;
    std::string from_server;
    for (std::size_t sent = 0; sent < reply->size(); sent += piece) {
      rest = from_server += reply->substr(sent, piece);
      while (note(conversation.from_server(rest))) {
      }
      from_server = std::string(rest);
    }
    ++reply;
  }
  return points;
}

TEST(MysqlFramer, FindsTheSamePointsInAnyPieces) {
  for (std::size_t piece = 1; piece < kRequests.size(); ++piece) {
    EXPECT_THAT(points_of(kRequests, kReplies, piece),
                testing::ElementsAre("before SELECT", testing::EndsWith(" SELECT"), "before INSERT t",
                                     testing::EndsWith(" INSERT t"), "before LOAD t", "during LOAD t",
                                     testing::EndsWith(" LOAD t"), "before DELETE t", testing::EndsWith(" DELETE t"),
                                     "before COMMIT", testing::EndsWith(" COMMIT")))
        << piece;
  }
}

TEST(MysqlFramer, TakesOrRefusesDamagedBytes) {
  std::size_t refused = 0;
  for (std::uint64_t seed = 0; seed < 10 * kSeeds; ++seed) {
    std::string requests = kRequests;
    Texts replies = kReplies;
    std::string& damaged = seed % 2 == 0 ? requests : replies[seed / 2 % replies.size()];
    for (const auto& [at, byte] : drawn(rc::gen::container<std::map<std::size_t, char>>(
                                            3, rc::gen::inRange<std::size_t>(0, 999), rc::gen::arbitrary<char>()),
                                        seed))
      damaged[at % damaged.size()] = byte;
    try {
      points_of(requests, replies, 1 + seed % 40);
    } catch (const wire::BadMessage&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kSeeds / 4);
}

TEST(MysqlFramer, ALongPacketComesInParts) {
  std::string payload;
  payload.resize(0xffffff, 'x');
  const std::string bytes = packets({payload}, 0);
  std::string_view rest = std::string_view(bytes).substr(0, bytes.size() - 1);
  EXPECT_FALSE(take_packet(rest));
  EXPECT_THROW(take_packet(rest, 1000), wire::BadMessage);
  rest = bytes;
  const Packet packet = take_packet(rest).value();
  EXPECT_TRUE(packet.payload == payload);
  EXPECT_EQ(packet.next_number, 2);
}

TEST(MysqlLogin, TakesOrRefusesAnyBytes) {
  const std::string response = packets({"\x08\x82\x08\0"s + std::string(28, '\0') + "me\0\2pwshop\0plugin\0"s}, 1);
  std::size_t taken = 0;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    int near[2];
    int far[2];
    ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, near) + ::socketpair(AF_UNIX, SOCK_STREAM, 0, far), 0);
    const Descriptor ends[] = {Descriptor(near[0]), Descriptor(near[1]), Descriptor(far[0]), Descriptor(far[1])};
    wire::Channel(near[0]).send(response.substr(0, seed % 80) + drawn(rc::gen::string<std::string>(), seed));
    ::shutdown(near[0], SHUT_WR);
    wire::Channel(far[0]).send(greeting("10.11", 7) + packets({kOk}, 2));
    wire::Channel channel(near[1]);
    wire::Channel server(far[1]);
    Client client{channel, {Destination::Kind::Local, {"localhost"}}};
    try {
      const Login login = log_in(client, server, [](const std::string&) {});
      taken += login.database == "shop" && login.thread == 7 ? 1 : 0;
    } catch (const wire::BadMessage&) {
      EXPECT_LT(seed % 80, response.size());
    }
  }
  EXPECT_GT(taken, kSeeds / 5);
}

Texts statements_of(std::string_view sql, bool has_escapes = true) {
  Texts statements;
  while (!sql.empty()) statements.emplace_back(take_statement(sql, has_escapes));
  return statements;
}

TEST(MysqlStatement, EndsAtASemicolonOutsideStringsCommentsAndBodies) {
  EXPECT_EQ(statements_of("do ';\\';', `;` /* ; */ # ;\n;do 1--1;do 2;; -- end"),
            (Texts{"do ';\\';', `;` /* ; */ # ;\n;", "do 1--1;", "do 2;"}));
  EXPECT_EQ(statements_of("do '\\';do 2", false), (Texts{"do '\\';", "do 2"}));
  const std::string body = "create definer=`a`@`b` procedure p() begin do 1; do 2; end; call p()";
  EXPECT_EQ(statements_of("begin;" + body), (Texts{"begin;", body}));
}

TEST(MysqlStatement, AnyWordsAreParsed) {
  const auto word =
      rc::gen::element<std::string>("insert", "into", "load", "table", "set", "select", "values", "(", ")", ",", ".",
                                    ";", "`", "'", "/*!", "*/", "--", "t", "use", "create", "\\");
  for (std::uint64_t seed = 0; seed < 10 * kSeeds; ++seed) {
    std::string sql;
    for (const std::string& each : drawn(rc::gen::container<Texts>(seed % 12, word), seed)) sql += each + " ";
    for (const std::string& each : statements_of(sql)) EXPECT_LT(parse_statement(each, true).label.size(), 80U) << sql;
  }
}

TEST(MysqlStatement, LabelsHaveNoValues) {
  const std::map<std::string, std::string> labels = {
      {"/* 17 */ INSERT IGNORE INTO `shop`.`Orders` VALUES (1)", "INSERT orders"},
      {"create temporary table stage_1772352000 (a int)", "CREATE TABLE"},
      {"truncate table stage_1772352000", "TRUNCATE stage_*"},
      {"/*!40000 ALTER TABLE t DISABLE KEYS */", "ALTER TABLE"}};
  for (const auto& [sql, label] : labels) EXPECT_EQ(parse_statement(sql, true).label, label);
}

TEST(MysqlStatement, ShowsWhetherTheServerDrawsAnId) {
  const std::map<std::string, bool> is_drawn = {
      {"insert into t (a) values (1)", true},
      {"insert into t (ID, a) values (7, 1)", false},
      {"insert into t (`id`, a) values (DEFAULT, 1)", true},
      {"insert into t values (null, f(1, 2))", true},
      {"insert into t values (7, null)", false},
      {"insert into t set a = 1", true},
      {"replace db.t set a = 1, id = 7", false},
      {"insert into t select * from u", false},
      {"insert into t (select a, b from u)", false},
      {"insert into t select null, a from u", true},
      {"load data local infile 'f' into table t ignore 1 lines", false},
      {"load data local infile 'f' into table t fields terminated by ',' (a)", true},
      {"load data local infile 'f' into table t character set utf8 (a)", true},
      {"load data local infile 'f' into table t (@x, a) set id = @x", false},
      {"create procedure p() begin insert into t (a) values (1); end", true},
      {"insert into u (a) values (1)", false}};
  for (const auto& [sql, expected] : is_drawn) {
    const std::vector<Insertion> found = parse_statement(sql, true).insertions;
    EXPECT_EQ(is_left_out({found.begin(), found.end()}, "T", "Id", 0), expected) << sql;
  }
}

TEST(MysqlDsn, IsReadOrRefusedWithoutBeingQuoted) {
  const Settings settings = parse_dsn("mysql://me:p@s%2F/s@[::1]:3307/a%20b?ssl-mode=VERIFY_CA");
  EXPECT_EQ((Texts{settings.user, settings.password, settings.host, settings.database}),
            (Texts{"me", "p@s//s", "::1", "a b"}));
  EXPECT_EQ(settings.port, 3307U);
  EXPECT_TRUE(settings.verifies_server);
  for (const char* dsn : {"hunter2", "mysql://me:hunter2@h", "mysql://me:hunter2/db", "mysql://h/db?hunter2=1"}) {
    EXPECT_THAT([&] { parse_dsn(dsn); },
                testing::ThrowsMessage<UsageError>(testing::Not(testing::HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace rerunproof::mysql
