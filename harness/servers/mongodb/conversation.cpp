#include "servers/mongodb/conversation.h"

#include <fmt/core.h>

#include <utility>

#include "model/digest.h"
#include "servers/mongodb/document.h"

namespace rerunproof::mongodb {
namespace {

constexpr int kUnauthorized = 13;
constexpr int kProtocolError = 17;
constexpr int kAuthenticationFailed = 18;
constexpr std::size_t kMostSessions = 100'000;
constexpr std::size_t kSessionIdBytes = 16;

std::string error_body(int code, const std::string& reason) {
  return Builder().number("ok", 0).text("errmsg", "rerunproof: " + reason).number("code", code).finish();
}

std::string login_body(bool is_done, std::string_view payload) {
  return Builder()
      .number("conversationId", 1)
      .flag("done", is_done)
      .binary("payload", payload)
      .number("ok", 1)
      .finish();
}

}  // namespace

std::optional<wire::Frame> Conversation::from_client(std::string_view& bytes) {
  std::optional<Message> message = take_message(bytes);
  if (!message) return std::nullopt;
  last_ = {.id = message->id, .is_legacy = message->is_legacy, .wants_no_reply = message->wants_no_reply};
  const Request request = request_in(*message);
  setting_.inspect(request);
  if (request.kind == Request::Kind::Login) return wire::Frame{.answered = reply_with(log_in(request, message->body))};
  if (request.kind == Request::Kind::Refused) {
    return wire::Frame{.answered =
                           reply_with(error_body(kUnauthorized, "a throwaway server does not run " + request.label))};
  }
  const std::optional<wire::WirePoint> point = point_of(request, message->body);
  awaited_ = {point, request.kind == Request::Kind::Hello,
              static_cast<bool>(field_of(message->body, "saslSupportedMechs"))};
  if (point) awaited_->point->moment = Moment::After;
  message->body = for_server(request, message->body);
  message->is_legacy = false;
  return wire::Frame{bytes_of(*message), point};
}

std::optional<wire::Frame> Conversation::from_server(std::string_view& bytes) {
  std::optional<Message> message = take_message(bytes);
  if (!message) return std::nullopt;
  if (!awaited_) throw wire::BadMessage("the server has answered no request");
  if (awaited_->is_hello) message->body = hello_for_client(message->body);
  return wire::Frame{reply_with(std::move(message->body)), std::exchange(awaited_, {})->point};
}

std::string Conversation::farewell(const std::string& reason) const {
  return reply_with(error_body(kProtocolError, reason));
}

std::string Conversation::reply_with(std::string body) const {
  if (last_.wants_no_reply) return "";
  return bytes_of(Message{.answers = last_.id, .is_legacy = last_.is_legacy, .body = std::move(body)});
}

std::string Conversation::log_in(const Request& request, std::string_view body) {
  const std::string_view mechanism = field_of(body, "mechanism").text();
  const std::string_view payload = field_of(body, "payload").text();
  if (request.name == "saslStart" && mechanism.starts_with("SCRAM-")) {
    ends_login_early_ = field_of(body, "options")["skipEmptyExchange"].is_true();
    return login_body(false, scram_.emplace(mechanism == "SCRAM-SHA-1", payload).challenge());
  }
  if (request.name == "saslStart" && mechanism != "PLAIN") {
    setting_.remark(
        "A throwaway MongoDB server takes a login by password or certificate, and a client asked for another.");
    return error_body(kAuthenticationFailed, "this way to log in is not supported");
  }
  const std::optional<Scram> scram = std::exchange(scram_, {});
  if (!scram) return login_body(true, "");
  if (const std::optional<std::string> proof = scram->answer(payload, setting_.search))
    return login_body(ends_login_early_, *proof);
  setting_.remark(
      "A MongoDB client checks that its server knows its password, which was found in no variable or small file of the "
      "project. Give it as `password` under `mongodb`.");
  return error_body(kAuthenticationFailed, "the password was not found; give it as `password` under `mongodb`");
}

std::string Conversation::own_session(std::string_view session) const {
  const std::string id = DigestBuilder().add(setting_.scenario).add(field_of(session, "id").text()).finish().hex();
  return Builder().binary("id", id.substr(0, kSessionIdBytes), BSON_SUBTYPE_UUID).finish();
}

std::string Conversation::for_server(const Request& request, std::string_view body) const {
  Builder passed;
  if (request.kind == Request::Kind::Hello) {
    return passed
        .fields(body, {"compression", "saslSupportedMechs", "speculativeAuthenticate", "topologyVersion",
                       "maxAwaitTimeMS", "lsid", "internalClient"})
        .finish();
  }
  if (request.name == "killSessions") {
    std::vector<std::string> sessions;
    for (const Field& each : fields_of(field_of(body, request.name).document()))
      sessions.push_back(own_session(each.document()));
    passed.documents(request.name, {sessions.begin(), sessions.end()});
  }
  // One member cannot meet every write concern, and by default each write is visible to all readers before its reply.
  passed.fields(body, {"writeConcern", "lsid", "killSessions"});
  if (const Field session = field_of(body, "lsid")) passed.document("lsid", own_session(session.document()));
  return passed.finish();
}

// Without topologyVersion, a driver polls instead of waiting for news.
std::string Conversation::hello_for_client(std::string_view body) const {
  Builder hello;
  hello.fields(body, {"topologyVersion", "hosts", "primary", "me", "setName"});
  hello.texts("hosts", {setting_.address}).text("primary", setting_.address).text("me", setting_.address);
  if (awaited_->asks_for_mechanisms) hello.texts("saslSupportedMechs", {"SCRAM-SHA-1", "SCRAM-SHA-256"});
  return hello.text("setName", setting_.set_name).finish();
}

std::optional<wire::WirePoint> Conversation::point_of(const Request& request, std::string_view body) {
  using enum Request::Kind;
  if (request.kind == Hello || request.kind == Upkeep) return std::nullopt;
  const bool is_in_transaction = field_of(body, "autocommit") && request.kind != Commit;
  if (is_in_transaction) {
    const auto transactions = transactions_.lock();
    if (transactions->size() == kMostSessions) transactions->clear();
    Transaction& transaction = (*transactions)[own_session(field_of(body, "lsid").document())];
    const std::int64_t number = field_of(body, "txnNumber").number();
    if (transaction.number != number) transaction = {number};
    if (!transaction.repeats.is_point(request.label)) return std::nullopt;
  }
  return wire::WirePoint{.label = request.label,
                         .only_reads = request.kind == Read,
                         .commits = request.kind != Read && !is_in_transaction,
                         .removes = request.removes};
}

}  // namespace rerunproof::mongodb
