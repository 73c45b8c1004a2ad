#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/contract.h"
#include "model/instant.h"

// The values that the harness sends. Each is JSON text, and lies within its column's type.
namespace rerunproof::contract {

// This long after 2026-03-01T00:00:00Z.
Instant instant_at(std::int64_t second);

// `variant` picks the offset, if the column has them. 0 is UTC.
std::string instant_value(const Column& column, Instant instant, std::uint64_t variant = 0);
std::string date_value(std::uint64_t day);

// Each of these picks by `number`.
std::string plain_value(const Column& column, std::uint64_t number);
std::string awkward_value(const Column& column, std::uint64_t number);

// As long as the column allows, up to `characters`. Two with different endings differ only there.
std::string long_text_value(const Column& column, unsigned characters, char ending = '.');

// The type's bounds and its awkward values, with NULL if it is allowed.
std::vector<std::string> extreme_values(const Column& column);

// All different, though a narrow type, a collation or a cast would make some of them equal.
std::vector<std::string> extreme_keys(const Column& column);

// Oldest first. Some neighbours are very close, and some sort the other way as text. Another `variant` gives the same
// versions with other offsets.
std::vector<std::string> extreme_versions(const Column& column, std::uint64_t variant = 0);

}  // namespace rerunproof::contract
