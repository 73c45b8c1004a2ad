#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/operation.h"

namespace rerunproof {

// An operation is named by its effect, since architectures and libraries reach one effect by different system calls.
// A message that the relay saw is named by its kind of server.
std::string name_of(const Operation& operation);

// The name of the effect that a system call usually has, for reading what earlier releases stored. Nothing if no point
// was ever named after such a call.
std::optional<std::string> name_of_effect_of(std::string_view system_call);

// Point::call starts with this where a case of version 1 names a system call, and counts that call alone.
inline constexpr std::string_view kBySystemCall = "system call ";

}  // namespace rerunproof
