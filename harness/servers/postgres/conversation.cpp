#include "servers/postgres/conversation.h"

#include <utility>

namespace rerunproof::postgres {
namespace {

constexpr std::size_t kMostNames = 100'000;
constexpr std::size_t kMostAwaited = 10'000'000;

template <typename Map>
void remember(Map& known, std::string_view name, Statement statement) {
  if (known.size() == kMostNames) known.clear();
  known.insert_or_assign(std::string(name), std::move(statement));
}

// One that was made by PREPARE or DECLARE has no text here, and is taken for the worst.
template <typename Map>
Statement recall(const Map& known, std::string_view name) {
  const auto found = known.find(name);
  return found != known.end() ? found->second : Statement{.label = "EXECUTE", .ends_transaction = true};
}

}  // namespace

std::optional<wire::Frame> Conversation::from_client(std::string_view& bytes) {
  const std::optional<Message> message = take_message(bytes);
  if (!message) return std::nullopt;
  wire::Frame frame{std::string(message->bytes), request_point(*message)};
  // The reply to a COMMIT would otherwise wait for a Sync, which waits for that reply.
  if (message->type == 'E' && awaited_.back().commits) frame.passed += make_message('H', "");
  return frame;
}

std::optional<wire::Frame> Conversation::from_server(std::string_view& bytes) {
  const std::optional<Message> message = take_message(bytes);
  if (!message) return std::nullopt;
  const auto has_code = [&](const char* code) {
    return message->body.find('\0' + text_field(code)) != std::string::npos;
  };
  return wire::Frame{.passed = std::string(message->bytes),
                     .point = reply_point(*message),
                     .lacks_table = message->type == 'E' && (has_code("C42P01") || has_code("C3F000"))};
}

bool Conversation::awaits_commit() const {
  if (server_takes_copy_ || awaited_.empty()) return false;
  return awaited_.back().commits && (awaited_.back().until_ready || !is_skipping_);
}

Conversation::MaybePoint Conversation::request_point(const Message& message) {
  std::string_view body = message.body;
  switch (message.type) {
    case 'Q':  // Query
      return execute(parse(take_text(body)), true);
    case 'F':  // FunctionCall, as large objects use
      return execute({.label = "a function call"}, true);
    case 'P': {  // Parse
      const std::string_view name = take_text(body);
      remember(prepared_, name, parse(take_text(body)));
      return {};
    }
    case 'B': {  // Bind
      const std::string_view portal = take_text(body);
      remember(portals_, portal, recall(prepared_, take_text(body)));
      return {};
    }
    case 'E':  // Execute
      return execute(recall(portals_, take_text(body)), false);
    case 'S':  // Sync
      return server_takes_copy_ ? std::nullopt : sync();
    case 'H':  // Flush
      may_have_replies_ = true;
      return {};
    case 'd':  // CopyData. The point comes once the server has some, and before it has the end.
      if (!std::exchange(copy_has_begun_, true) || std::exchange(copy_had_point_, true)) return {};
      return wire::WirePoint{Moment::During, copy_label_};
    case 'c':    // CopyDone
    case 'f': {  // CopyFail
      const bool needs_point = !copy_had_point_;
      copy_has_begun_ = copy_had_point_ = server_takes_copy_ = false;
      return needs_point ? MaybePoint({Moment::During, copy_label_}) : std::nullopt;
    }
    default:
      return {};
  }
}

Conversation::MaybePoint Conversation::reply_point(const Message& message) {
  const bool is_executing = !awaited_.empty() && !awaited_.front().until_ready;
  switch (message.type) {
    case 'W':  // CopyBothResponse, as for a replication slot.
      copy_had_point_ = true;
      [[fallthrough]];
    case 'G':  // CopyInResponse. Until the data ends the server ignores a Sync, which libpq has sent already.
      server_takes_copy_ = true;
      for (; is_executing && awaited_.size() > 1; awaited_.pop_back()) end_call(awaited_.back());
      return {};
    case 'C':  // CommandComplete
    case 'I':  // EmptyQueryResponse
    case 's':  // PortalSuspended
    case 'E':  // ErrorResponse
      if (message.type == 'E') server_takes_copy_ = false;
      if (message.type == 'E' && !awaited_.empty()) end_call(awaited_.front());
      is_skipping_ = is_skipping_ || (message.type == 'E' && (awaited_.empty() || !awaited_.back().until_ready));
      return is_executing ? finish_first() : std::nullopt;
    case 'Z':  // ReadyForQuery. After an error, the server has skipped all that came before the Sync.
      while (!awaited_.empty() && !awaited_.front().until_ready) finish_first();
      if (message.body == "I" && awaited_.size() <= 1) in_block_ = false;
      is_skipping_ = false;
      return awaited_.empty() ? std::nullopt : finish_first();
    default:
      return {};
  }
}

std::string Conversation::running_call() const {
  return awaited_.empty() || server_takes_copy_ ? "" : awaited_.front().call;
}

void Conversation::end_call(Awaited& awaited) {
  if (!std::exchange(awaited.call, {}).empty()) --committing_calls_;
}

Conversation::MaybePoint Conversation::finish_first() {
  end_call(awaited_.front());
  MaybePoint point = std::move(awaited_.front().point);
  awaited_.pop_front();
  return point;
}

Statement Conversation::parse(std::string_view sql) const {
  Statement statement = parse_statement(sql);
  inspect_(statement);
  return statement;
}

Conversation::MaybePoint Conversation::execute(const Statement& statement, bool until_ready) {
  if (statement.ends_transaction) in_block_ = false;
  if (!in_block_) repeats_ = {};
  const bool has_points = !statement.label.empty() && repeats_.is_point(statement.label);
  const bool commits_midway = statement.commits_midway && !in_block_;
  wire::WirePoint point{.moment = Moment::After,
                        .label = statement.label,
                        .only_reads = is_source_ && statement.only_reads,
                        .commits = statement.ends_transaction || !(in_block_ || statement.leaves_transaction),
                        .removes = statement.removes};
  in_block_ = in_block_ || statement.leaves_transaction;
  copy_label_ = statement.copy_label;
  if (!until_ready) ++executes_;
  await({until_ready, has_points ? MaybePoint(point) : std::nullopt,
         until_ready ? point.commits : statement.ends_transaction, commits_midway ? statement.label : ""});
  point.moment = Moment::Before;
  return has_points ? MaybePoint(point) : std::nullopt;
}

// Outside a block it is the Sync that commits. A lone statement's reply comes after that, and so has the point already.
Conversation::MaybePoint Conversation::sync() {
  const bool commits = !in_block_ && executes_ > 0;
  const bool has_points = commits && (executes_ > 1 || may_have_replies_);
  executes_ = 0;
  may_have_replies_ = false;
  const auto point_at = [&](Moment moment) {
    return has_points ? MaybePoint({.moment = moment, .label = "Sync", .commits = true}) : std::nullopt;
  };
  await({true, point_at(Moment::After), commits});
  return point_at(Moment::Before);
}

void Conversation::await(Awaited awaited) {
  if (awaited_.size() == kMostAwaited)
    throw wire::BadMessage("more than ten million statements are waiting for their replies");
  if (!awaited.call.empty()) ++committing_calls_;
  awaited_.push_back(std::move(awaited));
}

}  // namespace rerunproof::postgres
