#include "servers/mysql/conversation.h"

#include <fmt/core.h>

#include <utility>

#include "servers/mysql/packets.h"

namespace rerunproof::mysql {
namespace {

enum Command : std::uint8_t {
  kQuit = 0x01,
  kInitDb = 0x02,
  kQuery = 0x03,
  kFieldList = 0x04,
  kRefresh = 0x07,
  kStatistics = 0x09,
  kProcessInfo = 0x0a,
  kProcessKill = 0x0c,
  kDebug = 0x0d,
  kPing = 0x0e,
  kChangeUser = 0x11,
  kPrepare = 0x16,
  kExecute = 0x17,
  kSendLongData = 0x18,
  kClose = 0x19,
  kReset = 0x1a,
  kSetOption = 0x1b,
  kFetch = 0x1c,
  kResetConnection = 0x1f,
};

constexpr std::uint32_t kJustPrepared = 0xffffffff;  // As a statement's number.
constexpr std::size_t kMostHeld = 1 << 20;

bool is_about_a_missing_table(std::uint32_t error) { return error == 1146 || error == 1049; }

// Of syntax, a collation, a function, a variable or a plugin.
bool is_about_the_dialect(std::uint32_t error) {
  return error == 1064 || error == 1273 || error == 1305 || error == 1193 || error == 1524 || error == 4161;
}

}  // namespace

std::optional<wire::Frame> Conversation::from_client(std::string_view& bytes) {
  if (awaits_commit()) return std::nullopt;
  if (!request_ && !unsent_.empty()) return next_statement();
  const std::optional<Packet> packet = take_packet(bytes);
  if (!packet) return std::nullopt;
  client_number_ = packet->next_number;
  return request_ ? upload(packet->payload) : command(packet->payload);
}

wire::Frame Conversation::command(const std::string& payload) {
  using enum Reply::Form;
  std::string_view fields = payload;
  Request request{Reply(Results)};
  server_number_ = 0;
  switch (const std::uint64_t code = take_number(fields, 1)) {
    case kQuery:
      unsent_ = text_ = fields;
      return next_statement();
    case kPrepare:
      request = {Reply(Preparation), parse(fields)};
      return send(request, request.statement.rewritten.empty() ? payload : payload[0] + request.statement.rewritten);
    case kExecute: {
      const auto number = static_cast<std::uint32_t>(take_number(fields, 4));
      const auto known = prepared_.find(number == kJustPrepared ? last_prepared_ : number);
      return execute(known != prepared_.end() ? known->second : request.statement, payload);
    }
    case kClose:
      prepared_.erase(take_number(fields, 4));
      [[fallthrough]];
    case kQuit:
    case kSendLongData:
      return {.passed = make_packet(payload, server_number_)};
    case kInitDb:
      request.statement.used_database = fields;
      return execute(request.statement, payload);
    case kChangeUser: {
      const std::string rewritten = change_of_user(payload, request.statement.used_database);
      prepared_.clear();
      wire::Frame frame = execute(request.statement, rewritten);
      request_->changes_user = true;
      return frame;
    }
    case kResetConnection:
      prepared_.clear();
      return send(request, payload);
    case kSetOption:
      has_multi_statements_ = take_number(fields, 2) == 0;
      return send(request, payload);
    case kRefresh:
      return execute({.label = "FLUSH"}, payload);
    case kFieldList:
    case kFetch:
      return send({Reply(Rows)}, payload);
    case kStatistics:
      return send({Reply(OnePacket)}, payload);
    case kProcessInfo:
    case kProcessKill:
    case kDebug:
    case kPing:
    case kReset:
      return send(request, payload);
    default:
      throw wire::BadMessage(
          fmt::format("the stand-in does not take command {} of MySQL's protocol, which may be for replication or a "
                      "shutdown",
                      code));
  }
}

Statement Conversation::parse(std::string_view sql) {
  Statement statement = parse_statement(sql, (status_ & kNoBackslashEscapes) == 0);
  host_.inspect(statement);
  return statement;
}

wire::Frame Conversation::next_statement() {
  const std::string_view sql = has_multi_statements_ ? take_statement(unsent_, (status_ & kNoBackslashEscapes) == 0)
                                                     : std::exchange(unsent_, {});
  const Statement statement = parse(sql);
  server_number_ = 0;
  return execute(statement,
                 static_cast<char>(kQuery) + (statement.rewritten.empty() ? std::string(sql) : statement.rewritten));
}

wire::Frame Conversation::execute(const Statement& statement, std::string_view payload) {
  using enum Statement::Kind;
  if (!statement.used_database.empty()) host_.admit(statement.used_database);
  Request request{Reply(Reply::Form::Results), statement};
  if (statement.kind == Session || (statement.is_idle_between_transactions && !may_have_written_))
    return send(request, payload);

  const bool is_of_rows = statement.kind == Read || statement.kind == Write;
  const Traits traits = is_of_rows ? host_.traits() : Traits{};
  const bool writes = statement.kind == Write || statement.kind == Other || traits.has_writing_reads;
  const bool is_open = (status_ & kInTransaction) != 0 || (status_ & kAutocommit) == 0;
  const bool commits = !is_of_rows || !is_open || (writes && traits.has_tables_without_rollback);
  request.may_change = writes || (commits && may_have_written_);
  may_have_written_ = may_have_written_ || writes;
  if (request.may_change) host_.note_change(statement.kind != Other);

  if (commits) repeats_ = {};
  if (repeats_.is_point(statement.label)) {
    request.point = {.moment = Moment::After,
                     .label = statement.label,
                     .only_reads = is_source_ && !writes && statement.kind == Read,
                     .commits = commits,
                     .removes = statement.removes};
  }
  wire::Frame frame = send(request, payload);
  if ((frame.point = request.point)) frame.point->moment = Moment::Before;
  return frame;
}

wire::Frame Conversation::send(Request request, std::string_view payload) {
  request_ = std::move(request);
  return {.passed = make_packet(payload, server_number_)};
}

// An empty packet ends the file. The point comes when the server has all the rows, but not that.
wire::Frame Conversation::upload(const std::string& payload) {
  wire::Frame frame{.passed = make_packet(payload, server_number_)};
  if (!payload.empty()) return frame;
  request_->reply.wants_file = false;
  if ((frame.point = request_->point)) frame.point->moment = Moment::During;
  return frame;
}

std::optional<wire::Frame> Conversation::from_server(std::string_view& bytes) {
  std::optional<Packet> packet = take_packet(bytes);
  if (!packet) return std::nullopt;
  server_number_ = packet->next_number;
  // The server asks for the password once more.
  if (request_ && request_->changes_user && packet->payload.starts_with('\xfe'))
    return wire::Frame{.answered = make_packet("", server_number_)};
  wire::Frame frame;
  // With no request, it is the server's reason for closing the connection.
  if (request_) {
    Reply& reply = request_->reply;
    reply.take(packet->payload);
    if (reply.status) status_ = *reply.status;
    if (reply.status && !unsent_.empty()) packet->payload[status_offset(packet->payload)] |= kMoreResults;
    if (reply.has_ended) finish(frame);
  }
  held_ += make_packet(packet->payload, client_number_);
  if (unsent_.empty() || held_.size() > kMostHeld || (request_ && request_->reply.wants_file))
    frame.passed = std::exchange(held_, {});
  return frame;
}

void Conversation::finish(wire::Frame& frame) {
  Request request = *std::exchange(request_, std::nullopt);
  const Statement& statement = request.statement;
  if (request.may_change) host_.note_change(statement.kind != Statement::Kind::Other);
  frame.point = request.point;
  // The first answer to a client that has gone still seems to succeed, and the last comes when all is done.
  if (request.reply.results > 2 && !is_source_) host_.note_long_call();
  if (const std::optional<std::uint32_t> error = request.reply.error) {
    unsent_ = {};
    // An error does not say whether it ended the transaction, as a deadlock or a failed TRUNCATE does.
    status_ &= ~kInTransaction;
    frame.lacks_table = is_about_a_missing_table(*error);
    if (is_about_the_dialect(*error) && !statement.mysql_only.empty()) host_.note_refused_syntax(statement.mysql_only);
    return;
  }
  if (request.reply.status && (status_ & kInTransaction) == 0) may_have_written_ = false;
  frame.database = statement.used_database;
  if (request.reply.statement) prepared_[last_prepared_ = *request.reply.statement] = std::move(request.statement);
}

std::string Conversation::farewell(const std::string& reason) const {
  std::uint8_t number = client_number_;
  return held_ + make_packet(error_payload(reason), number);
}

}  // namespace rerunproof::mysql
