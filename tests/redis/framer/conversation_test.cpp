#include "servers/redis/conversation.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "model/text.h"
#include "servers/redis/connection.h"

namespace rerunproof::test {
namespace {

using Lines = std::vector<std::string>;

const redis::CommandTable kCommands = {{"get", {{"readonly", "@string"}, 1}},
                                       {"hset", {{"write"}, 1}},
                                       {"del", {{"write"}, 1}},
                                       {"blpop", {{"write", "blocking"}, 1}},
                                       {"scan", {{"readonly"}}},
                                       {"eval", {{"@scripting"}}},
                                       {"multi", {}},
                                       {"exec", {}},
                                       {"ping", {}},
                                       {"subscribe", {}},
                                       {"unsubscribe", {}}};

// Feeds a conversation as the relay does, in pieces of one size.
struct Talk {
  void feed(const std::string& bytes, bool is_request, std::size_t piece = std::string::npos) {
    std::string& received = buffers[is_request ? 0 : 1];
    for (std::size_t at = 0; at < bytes.size(); at += std::min(piece, bytes.size())) {
      std::string_view rest = received += bytes.substr(at, piece);
      while (const auto frame = is_request ? framer.from_client(rest) : framer.from_server(rest)) {
        passed[is_request ? 0 : 1] += frame->passed;
        if (!frame->point) continue;
        points.push_back((frame->point->moment == Moment::Before ? "before " : "after ") + frame->point->label +
                         (frame->point->only_reads ? " reads" : "") + (frame->point->removes ? " removes" : ""));
      }
      received.erase(0, received.size() - rest.size());
    }
  }

  redis::Activity activity;
  redis::Conversation framer{kCommands, activity};
  std::string buffers[2];
  std::string passed[2];
  Lines points;
};

const std::string kRequests =
    redis::encoded({"HSET", "orders:17", "a", "\r\n*1\r\n"}) +
    "PING\r\n\r\nGET \"a b\"\nSCAN 0\nSCAN 12\nMULTI\nGET a\nHSET orders:1 a b\nDEL x:1\nEXEC\n";
const std::string kReplies =
    ":1\r\n+PONG\r\n>2\r\n+invalidate\r\n_\r\n|1\r\n+a\r\n,1.5\r\n$-1\r\n*2\r\n$2\r\n12\r\n*0\r\n*-1\r\n"
    "+OK\r\n+QUEUED\r\n+QUEUED\r\n+QUEUED\r\n*3\r\n%1\r\n#t\r\n=5\r\ntxt:a\r\n~1\r\n(1\r\n!1\r\nE\r\n";

TEST(RedisConversation, HasTheSamePointsHoweverItIsSplit) {
  for (std::size_t piece = 1; piece <= kReplies.size(); ++piece) {
    Talk talk;
    talk.feed(kRequests, true, piece);
    talk.feed(kReplies, false, piece);
    ASSERT_EQ(talk.points, (Lines{"before HSET orders", "before GET keys reads", "before SCAN reads",
                                  "before EXEC of HSET orders removes", "after HSET orders", "after GET keys reads",
                                  "after SCAN reads", "after EXEC of HSET orders removes"}));
    ASSERT_EQ(talk.passed[1], kReplies);
    ASSERT_EQ(talk.activity.working, 0);
  }
}

TEST(RedisConversation, AnyLoginIsTheDefaultUsers) {
  Talk talk;
  talk.feed("AUTH secret\nauth rerunproof x\nHELLO 3 SETNAME auth AUTH etl auth\n", true);
  const std::string login = redis::encoded({"AUTH", "default", "any"});
  EXPECT_EQ(talk.passed[0],
            login + login + redis::encoded({"HELLO", "3", "SETNAME", "auth", "AUTH", "default", "auth"}));
}

TEST(RedisConversation, AWriteHoldsUpLaterRequestsAndABlockingOneIsNoWork) {
  Talk talk;
  talk.feed("BLPOP jobs 0\n", true);
  EXPECT_TRUE(talk.framer.awaits_commit());
  EXPECT_EQ(talk.activity.blocked, 1);
  EXPECT_EQ(talk.activity.working, 0);
  talk.feed("*-1\r\n", false);
  EXPECT_FALSE(talk.framer.awaits_commit());
  EXPECT_EQ(talk.activity.blocked, 0);
}

TEST(RedisConversation, BadBytesAreRefused) {
  for (const std::string& bytes :
       Lines{"*x\r\n", "*1\r\n:1\r\n", "*1\r\n$-1\r\n", "*1\r\n$99999999999\r\n", "*1\r\n*1\r\n$1\r\na\r\n",
             "GET \"open\n", std::string("\0\1\n", 3), std::string(70000, 'a'), "*1\r\n" + std::string(70000, '$')})
    EXPECT_THROW(Talk().feed(bytes, true), wire::BadMessage) << bytes.substr(0, 20);
}

TEST(RedisConversation, DamagedBytesNeverCrashOrPassAnythingButCommands) {
  const auto property = [] {
    const bool is_request = *rc::gen::arbitrary<bool>();
    std::string bytes = *rc::gen::element(is_request ? kRequests : kReplies, std::string("*"));
    for (int turn = *rc::gen::inRange(1, 6); turn > 0; --turn) {
      bytes.replace(
          *rc::gen::inRange<std::size_t>(0, bytes.size() + 1), *rc::gen::inRange(0, 3),
          *rc::gen::oneOf(rc::gen::arbitrary<std::string>(),
                          rc::gen::element<std::string>("*", "$", "-1", "\r\n", "9", "|", "\nHELLO 3 AUTH\n")));
    }
    Talk talk;
    try {
      if (!is_request) talk.feed(kRequests, true);
      talk.feed(bytes, is_request, *rc::gen::inRange<std::size_t>(1, 50));
    } catch (const wire::BadMessage&) {
      // What came before it still counts.
    }
    std::string_view passed = talk.passed[0];
    while (!passed.empty()) RC_ASSERT(!redis::Scanner().take_command(passed).value().empty());
    RC_ASSERT(is_request || bytes.starts_with(talk.passed[1]));
  };
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 2000;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>());
}

TEST(RedisLogin, IsReadFromAUrlThatNoErrorQuotes) {
  const redis::Login login = redis::parse_login("rediss://etl:p%40ss@[::1]:7000/3");
  EXPECT_EQ(std::tie(login.host, login.port, login.user, login.password, login.database, login.uses_tls),
            std::tuple("::1", 7000, "etl", "p@ss", 3, true));
  EXPECT_EQ(redis::parse_login("redis://secret@cache?db=4").password, "secret");
  EXPECT_THAT([] { redis::parse_login("redis://:secret@cache/x"); },
              testing::ThrowsMessage<UsageError>(testing::Not(testing::HasSubstr("secret"))));
}

}  // namespace
}  // namespace rerunproof::test
