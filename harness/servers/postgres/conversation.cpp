#include "servers/postgres/conversation.h"

#include <bit>
#include <utility>

#include "model/error.h"

namespace rerunproof::postgres {
namespace {

constexpr std::size_t kRepeatsKept = 4;
constexpr std::size_t kMostNames = 100'000;
constexpr std::size_t kMostAwaited = 10'000'000;
constexpr std::size_t kServersBuffer = 8192;  // It sends when that is full, and at each notice.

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

std::string Conversation::from_client(const Message& message) {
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
      if (!server_takes_copy_) await({true, ""});
      return {};
    case 'd':  // CopyData. The point comes once the server has some, and before it has the end.
      if (!std::exchange(copy_has_begun_, true) || std::exchange(copy_had_point_, true)) return {};
      return "during " + copy_label_;
    case 'c':    // CopyDone
    case 'f': {  // CopyFail
      const bool needs_point = !copy_had_point_;
      copy_has_begun_ = copy_had_point_ = server_takes_copy_ = false;
      return needs_point ? "during " + copy_label_ : "";
    }
    default:
      return {};
  }
}

std::string Conversation::from_server(const Message& message) {
  reply_bytes_ += message.bytes.size();
  call_has_sent_ = !running_call().empty() && (message.type == 'N' || reply_bytes_ > kServersBuffer);
  const bool is_executing = !awaited_.empty() && !awaited_.front().until_ready;
  switch (message.type) {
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
      return is_executing ? finish_first() : "";
    case 'Z':  // ReadyForQuery. After an error, the server has skipped all that came before the Sync.
      while (!awaited_.empty() && !awaited_.front().until_ready) finish_first();
      if (message.body == "I" && awaited_.size() <= 1) in_block_ = false;
      return awaited_.empty() ? "" : finish_first();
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

std::string Conversation::finish_first() {
  end_call(awaited_.front());
  reply_bytes_ = 0;
  std::string point = std::move(awaited_.front().point);
  awaited_.pop_front();
  return point;
}

Statement Conversation::parse(std::string_view sql) const {
  Statement statement = parse_statement(sql);
  inspect_(statement, sql);
  return statement;
}

std::string Conversation::execute(const Statement& statement, bool until_ready) {
  if (statement.ends_transaction) in_block_ = false;
  if (!in_block_ || repeats_.size() == kMostNames) repeats_.clear();
  const std::size_t turn = ++repeats_[statement.label];
  const bool has_points = !statement.label.empty() && (turn <= kRepeatsKept || std::has_single_bit(turn));
  const bool commits_midway = statement.commits_midway && !in_block_;
  in_block_ = in_block_ || statement.leaves_transaction;
  copy_label_ = statement.copy_label;
  await({until_ready, has_points ? "after " + statement.label : "", commits_midway ? statement.label : ""});
  return has_points ? "before " + statement.label : "";
}

void Conversation::await(Awaited awaited) {
  if (awaited_.size() == kMostAwaited) throw Doubt("more than ten million statements are waiting for their replies");
  if (!awaited.call.empty()) ++committing_calls_;
  awaited_.push_back(std::move(awaited));
}

}  // namespace rerunproof::postgres
