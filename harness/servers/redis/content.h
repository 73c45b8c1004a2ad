#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "servers/redis/connection.h"

namespace rerunproof::redis {

struct SavedKey {
  std::string database;
  std::string name;
  std::string dump;
  std::int64_t lifetime = 0;  // In milliseconds. Zero if it does not expire.
  bool is_a_stream = false;

  auto operator<=>(const SavedKey&) const = default;
};

// All that a server holds, with no time at which anything expires.
struct Content {
  std::vector<SavedKey> keys;  // Sorted.
  std::string functions;       // Their dump.
  std::set<std::string> scripts;

  bool operator==(const Content&) const = default;
};

std::string text_of(const Content& content);
Content content_of(std::string_view text);

// By the time at which a key expires: the lifetime that it had when that time was first seen. So the keys that a
// command leaves alone do not age, however long it takes.
using Lifetimes = std::map<std::int64_t, std::int64_t>;

// Of a throwaway server, at one moment. Without its scripts.
Content capture(Connection& server, Lifetimes& lifetimes);
// The functions of a real server, and perhaps the keys of the login's database. It is only read.
Content copy_of(const Login& login, bool with_keys);

// These leave the keys that expire with so long a life that none will.
void restore(Connection& server, const Content& content);
void stop_expiry(Connection& server, const Content& content);
// Each key gets its lifetime from now, and each pending entry of a stream is as if just delivered.
Lifetimes start_expiry(Connection& server, const Content& content);

}  // namespace rerunproof::redis
