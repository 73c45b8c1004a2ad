#include "servers/redis/conversation.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/text.h"
#include "servers/redis/reader.h"

namespace rerunproof::redis {
namespace {

constexpr std::size_t kMostAwaited = 10'000'000;
constexpr const char* kOwnPing = "rerunproof: no more confirmations";

// The pipeline is the user `default`, who takes any password.
void log_in_as_default(const std::string& name, Words& command) {
  if (name == "auth" && (command.size() == 2 || command.size() == 3)) command = {"AUTH", "default", "any"};
  for (std::size_t i = 2; name == "hello" && i + 1 < command.size(); i += 2) {
    if (lower_case(command[i]) == "auth") command[++i] = "default";
  }
}

bool takes_away(const std::string& name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"del", "rem", "pop", "trim", "flush", "unlink"}, has);
}

std::string label_of(std::string name, const Traits& traits, const Words& command) {
  name = upper_case(replace_all(name, "|", " "));
  if (traits.first_key == 0 || traits.first_key >= command.size()) return name;
  return name + " " + relation_of(command[traits.first_key], traits.marks.contains("@string"));
}

bool is_a_message(std::string_view reply) {
  const auto starts = [&](const char* start) { return reply.starts_with(start); };
  return std::ranges::any_of(
      std::array{"*3\r\n$7\r\nmessage\r\n", "*3\r\n$8\r\nsmessage\r\n", "*4\r\n$8\r\npmessage\r\n"}, starts);
}

}  // namespace

std::optional<wire::Frame> Conversation::from_client(std::string_view& bytes) {
  std::optional<Words> command = requests_.take_command(bytes);
  if (!command) return std::nullopt;
  if (command->empty()) return wire::Frame{};
  if (awaited_.size() == kMostAwaited) throw wire::BadMessage("more than ten million commands wait for their replies");
  std::string name = lower_case(command->front());
  if (command->size() > 1 && commands_.contains(name + "|help")) name += "|" + lower_case((*command)[1]);
  log_in_as_default(name, *command);
  note(name, *command);
  awaited_.push_back(awaited_for(name, *command));
  count_wait();
  // A change of subscriptions has any number of replies, so a PING marks their end.
  return wire::Frame{encoded(*command) + (awaited_.back().is_own_ping ? encoded({"PING", kOwnPing}) : ""),
                     awaited_.back().point};
}

std::optional<wire::Frame> Conversation::from_server(std::string_view& bytes) {
  const std::optional<std::string_view> reply = replies_.take_value(bytes);
  if (!reply) return std::nullopt;
  wire::Frame frame{std::string(*reply), std::nullopt};
  if (awaited_.empty() || reply->starts_with('>') || (gets_messages_ && is_a_message(*reply))) return frame;
  if (awaited_.front().is_own_ping) {
    if (!reply->ends_with(std::string(kOwnPing) + "\r\n")) return frame;
    gets_messages_ = reply->starts_with('*');
    frame.passed.clear();
  }
  if (*reply == "+RESET\r\n") gets_messages_ = false;
  frame.point = std::move(awaited_.front().point);
  if (frame.point) frame.point->moment = Moment::After;
  awaited_.pop_front();
  count_wait();
  return frame;
}

bool Conversation::awaits_commit() const {
  return !awaited_.empty() && awaited_.back().point && awaited_.back().point->commits;
}

Conversation::Awaited Conversation::awaited_for(const std::string& name, const Words& command) {
  const auto known = commands_.find(name);
  if (known == commands_.end()) return {};
  if (name == "exec") return {std::exchange(transaction_, std::nullopt)};
  if (name == "multi" && command.size() == 1 && !transaction_) transaction_ = {.label = "EXEC", .only_reads = true};
  if ((name == "discard" || name == "reset") && command.size() == 1) transaction_.reset();
  if (name.ends_with("subscribe") && !transaction_) return {.is_own_ping = true};

  const std::set<std::string>& marks = known->second.marks;
  const bool reads = marks.contains("readonly");
  const bool writes = marks.contains("write") || (marks.contains("@scripting") && !reads);
  // How many pages a scan takes depends on a seed that each server draws.
  const std::size_t cursor = known->second.first_key + 1;
  const bool is_a_later_page = name.ends_with("scan") && cursor < command.size() && command[cursor] != "0";
  if ((!reads && !writes) || is_a_later_page) return {};
  const wire::WirePoint point = {.label = label_of(name, known->second, command),
                                 .only_reads = !writes,
                                 .commits = writes,
                                 .removes = writes && takes_away(name)};
  if (!transaction_) return {point, marks.contains("blocking")};
  if (writes && !transaction_->commits) transaction_ = {.label = "EXEC of " + point.label, .commits = true};
  transaction_->removes = transaction_->removes || point.removes;
  return {};
}

void Conversation::note(const std::string& name, const Words& command) {
  const std::size_t body = name == "eval" || name == "eval_ro" ? 1 : name == "script|load" ? 2 : command.size();
  if (body < command.size()) activity_.scripts.lock()->insert(command[body]);
  if (name == "script|flush") activity_.scripts.lock()->clear();
  for (std::size_t i = 2; (name == "set" || name == "getex") && i + 1 < command.size(); ++i) {
    if (command[i].size() == 4 && lower_case(command[i]).ends_with("xat")) activity_.names_a_time = true;
  }
}

void Conversation::count_wait() {
  count_in(awaited_.empty() ? nullptr : awaited_.front().may_block ? &activity_.blocked : &activity_.working);
}

void Conversation::count_in(std::atomic<int>* counter) {
  if (counter != nullptr) ++*counter;
  if (std::atomic<int>* last = std::exchange(counted_in_, counter)) --*last;
}

}  // namespace rerunproof::redis
