#pragma once

#include <memory>
#include <string>

#include "servers/redis/connection.h"
#include "stores/store.h"

namespace rerunproof::redis {

// What stands before the key's first colon, with a * for what looks like an id. A key without a colon is a relation of
// its own, unless it holds a string. Those strings, and keys that start with no letter, are the relation `keys`.
std::string relation_of(const std::string& key, bool is_a_string);

// Reads all the keys of these databases at once. The relations of any but `main` are named as in db2.orders.
std::unique_ptr<Reader> read_keys(Connection& connection, const std::vector<int>& databases, int main);

}  // namespace rerunproof::redis
