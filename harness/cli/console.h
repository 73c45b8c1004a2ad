#pragma once

#include <cstddef>
#include <string_view>

namespace rerunproof::cli {

// Empty if the variable is not set.
std::string_view environment(const char* name);

// In columns. 0 unless the descriptor is a terminal that understands escape sequences.
std::size_t terminal_width(int descriptor);

// Only on such a terminal, and never when NO_COLOR is set.
bool wants_colour(int descriptor);

// Writes to standard output. Throws Doubt if that fails, so that a cut-off report is never taken for a whole one.
void print(std::string_view text);

// Throws Doubt if anything that was written to standard output, by whatever means, has not arrived.
void flush_output();

// Fills those that the caller closed, so that no file of the harness gets their numbers, and what is printed.
void hold_standard_descriptors();

}  // namespace rerunproof::cli
