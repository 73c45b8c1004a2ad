#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "formats/sql.h"

// An AUTO_INCREMENT counter also follows the ids that a pipeline supplies, so only the statements can tell which ids
// the server drew.
namespace rerunproof::mysql {

// A table's name, and then each column to which one statement gave a value: its name, or # and its position. All are in
// lower case.
using Insertion = std::vector<std::string>;

// Those of a statement, or of the body of a routine or trigger.
std::vector<Insertion> insertions_in(std::span<const SqlToken> tokens);

// Whether some statement has left that column to the server.
bool is_left_out(const std::set<Insertion>& insertions, const std::string& table, const std::string& column,
                 std::size_t position);

}  // namespace rerunproof::mysql
