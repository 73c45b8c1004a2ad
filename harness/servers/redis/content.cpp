#include "servers/redis/content.h"

#include <algorithm>
#include <chrono>
#include <functional>

#include "model/error.h"

namespace rerunproof::redis {
namespace {

constexpr const char* kCentury = "3155760000000";  // In milliseconds.
constexpr std::int64_t kSecond = 1000;

// A script, so that no client comes between.
constexpr const char* kCapture = R"lua(
local all = {}
for database in string.gmatch(redis.call('info', 'keyspace'), 'db(%d+):') do
  redis.call('select', database)
  for _, key in ipairs(redis.call('keys', '*')) do
    local dump = redis.call('dump', key)
    if dump then all[#all + 1] = {database, key, dump, redis.call('pexpiretime', key), redis.call('type', key).ok} end
  end
end
return all)lua";

// Claiming an entry that has been deleted would drop it from the list.
constexpr const char* kDeliverAgain = R"lua(
local key = KEYS[1]
for _, group in ipairs(redis.call('xinfo', 'groups', key)) do
  for _, entry in ipairs(redis.call('xpending', key, group[2], '-', '+', group[6])) do
    if #redis.call('xrange', key, entry[1], entry[1]) > 0 then
      redis.call('xclaim', key, group[2], entry[2], 0, entry[1], 'idle', 0, 'justid')
    end
  end
end)lua";

std::int64_t milliseconds_now() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// In whole seconds, so that it seldom depends on how fast the machine is.
std::int64_t rounded_up(std::int64_t lifetime) {
  return std::max<std::int64_t>((lifetime + kSecond - 1) / kSecond, 1) * kSecond;
}

// Sends the commands that each key adds, in its database.
void ask_for_each(Connection& server, const Content& content,
                  const std::function<void(const SavedKey&, std::vector<Words>&)>& add) {
  std::vector<Words> commands;
  std::string selected;
  for (const SavedKey& key : content.keys) {
    if (key.database != selected) commands.push_back({"SELECT", selected = key.database});
    add(key, commands);
  }
  server.ask_all(commands);
}

}  // namespace

std::string text_of(const Content& content) {
  std::string text = encoded({content.functions}) + encoded({content.scripts.begin(), content.scripts.end()});
  for (const SavedKey& key : content.keys)
    text += encoded({key.database, key.name, key.dump, std::to_string(key.lifetime), key.is_a_stream ? "stream" : ""});
  return text;
}

Content content_of(std::string_view text) {
  Scanner scanner;
  Content content{.functions = scanner.take_command(text).value().at(0)};
  const Words scripts = scanner.take_command(text).value();
  content.scripts = {scripts.begin(), scripts.end()};
  while (const std::optional<Words> key = scanner.take_command(text))
    content.keys.push_back({key->at(0), key->at(1), key->at(2), std::stoll(key->at(3)), !key->at(4).empty()});
  return content;
}

Content capture(Connection& server, Lifetimes& lifetimes) {
  std::vector<Reply> replies = server.ask_all({{"EVAL", kCapture, "0"}, {"FUNCTION", "DUMP"}});
  const std::int64_t now = milliseconds_now();
  Content content{.functions = replies[1].text};
  for (Reply& found : replies[0].items) {
    std::vector<Reply>& key = found.items;
    const std::int64_t end = key.at(3).number;
    const std::int64_t lifetime = end < 0 ? 0 : lifetimes.try_emplace(end, rounded_up(end - now)).first->second;
    content.keys.push_back(
        {key[0].text, std::move(key[1].text), std::move(key[2].text), lifetime, key.at(4).text == "stream"});
  }
  std::ranges::sort(content.keys);
  return content;
}

Content copy_of(const Login& login, bool with_keys) {
  Connection server(login);
  Content content;
  try {
    content.functions = server.ask({"FUNCTION", "DUMP"}).text;
  } catch (const Doubt&) {
    // A server before version 7 has none, and a hosted one may hide them. A pipeline that calls one then fails.
    server.ask({"PING"});
  }
  if (!with_keys) return content;
  const std::vector<std::string> keys = server.keys();
  std::vector<Words> questions;
  for (const std::string& key : keys) questions.insert(questions.end(), {{"DUMP", key}, {"PTTL", key}, {"TYPE", key}});
  const std::vector<Reply> answers = server.ask_all(questions);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::int64_t lifetime = answers[3 * i + 1].number;
    if (answers[3 * i].text.empty() || lifetime < -1) continue;  // It has gone meanwhile.
    content.keys.push_back({std::to_string(login.database), keys[i], answers[3 * i].text,
                            lifetime < 0 ? 0 : rounded_up(lifetime), answers[3 * i + 2].text == "stream"});
  }
  return content;
}

void restore(Connection& server, const Content& content) {
  server.ask_all({{"FLUSHALL", "SYNC"}, {"SCRIPT", "FLUSH", "SYNC"}, {"FUNCTION", "FLUSH", "SYNC"}});
  if (!content.functions.empty()) server.ask({"FUNCTION", "RESTORE", content.functions});
  for (const std::string& script : content.scripts) {
    try {
      server.ask({"SCRIPT", "LOAD", script});
    } catch (const Doubt&) {
      // It did not compile for the pipeline either.
    }
  }
  ask_for_each(server, content, [](const SavedKey& key, std::vector<Words>& commands) {
    commands.push_back({"RESTORE", key.name, key.lifetime > 0 ? kCentury : "0", key.dump});
  });
}

void stop_expiry(Connection& server, const Content& content) {
  // It may have expired since it was captured.
  ask_for_each(server, content, [](const SavedKey& key, std::vector<Words>& commands) {
    if (key.lifetime > 0) commands.push_back({"RESTORE", key.name, kCentury, key.dump, "REPLACE"});
  });
}

Lifetimes start_expiry(Connection& server, const Content& content) {
  const std::int64_t now = milliseconds_now();
  Lifetimes lifetimes;
  ask_for_each(server, content, [&](const SavedKey& key, std::vector<Words>& commands) {
    if (key.is_a_stream) commands.push_back({"EVAL", kDeliverAgain, "1", key.name});
    if (key.lifetime == 0) return;
    lifetimes[now + key.lifetime] = key.lifetime;
    commands.push_back({"PEXPIREAT", key.name, std::to_string(now + key.lifetime)});
  });
  return lifetimes;
}

}  // namespace rerunproof::redis
