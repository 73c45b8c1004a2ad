// Whatever bytes come, the framer and the login take them or throw BadMessage.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/socket.h>

#include "servers/postgres/conversation.h"
#include "servers/postgres/login.h"

namespace rerunproof::postgres {
namespace {

constexpr std::uint64_t kSeeds = 300;

template <typename Value>
Value drawn(const rc::Gen<Value>& generator, std::uint64_t seed) {
  return generator(rc::Random(seed), rc::kNominalSize).value();
}

rc::Gen<std::string> any_messages(const std::string& types) {
  const auto text = rc::gen::oneOf(rc::gen::string<std::string>(),
                                   rc::gen::element<std::string>("", "begin", "commit", "copy t from stdin", "call p()",
                                                                 "select $a$", "insert into \"", "I", "T"));
  const auto message =
      rc::gen::apply([](char type, const std::string& one,
                        const std::string& other) { return make_message(type, text_field(one) + text_field(other)); },
                     rc::gen::elementOf(types), text, text);
  return rc::gen::map(rc::gen::container<std::vector<std::string>>(message), [](const auto& messages) {
    std::string bytes;
    for (const std::string& each : messages) bytes += each;
    return bytes;
  });
}

// Feeds both sides by turns, a few bytes at a time. Gives what it passed on to the client.
std::string passed_replies(const std::string& requests, const std::string& replies, std::size_t piece) {
  Conversation conversation([](const Statement&) {}, false);
  std::string from_client;
  std::string from_server;
  std::string passed;
  for (std::size_t at = 0; at < std::max(requests.size(), replies.size()); at += piece) {
    std::string_view rest = from_client += requests.substr(std::min(at, requests.size()), piece);
    while (conversation.from_client(rest)) conversation.awaits_commit();
    from_client = std::string(rest);
    rest = from_server += replies.substr(std::min(at, replies.size()), piece);
    while (const auto frame = conversation.from_server(rest)) passed += frame->passed;
    from_server = std::string(rest);
  }
  return passed;
}

TEST(PostgresFramer, PassesOnMessagesInAnyOrderAndAnyPieces) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const std::string replies = drawn(any_messages("GWCIsEZNDT"), seed + kSeeds);
    EXPECT_EQ(passed_replies(drawn(any_messages("QFPBESHdcfX"), seed), replies, 1 + seed % 40), replies) << seed;
  }
}

TEST(PostgresFramer, RefusesDamagedBytes) {
  std::size_t refused = 0;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    std::string requests = drawn(any_messages("QPBES"), seed);
    requests.insert(seed % (requests.size() + 1), drawn(rc::gen::string<std::string>(), seed));
    try {
      passed_replies(requests, drawn(any_messages("CZE"), seed), 7);
    } catch (const wire::BadMessage&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kSeeds / 4);
}

TEST(PostgresLogin, RefusesWhatIsNoStartup) {
  const std::string starts[] = {"", number_field(8) + number_field(80877103), number_field(24) + number_field(3 << 16)};
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    int ends[2];
    ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const Descriptor theirs(ends[0]);
    const Descriptor ours(ends[1]);
    wire::Channel(theirs.get()).send(starts[seed % std::size(starts)] + drawn(rc::gen::string<std::string>(), seed));
    ::shutdown(theirs.get(), SHUT_WR);
    wire::Channel channel(ours.get());
    Client client{channel, {Destination::Kind::Local, {"localhost"}}};
    wire::Session session;
    EXPECT_THROW(start_session(client, "", {}, session), wire::BadMessage) << seed;
  }
}

}  // namespace
}  // namespace rerunproof::postgres
