#pragma once

#include <string>
#include <vector>

#include "config/field.h"
#include "model/error.h"

// Commands and paths, checked against the part of the config that has been read. `allowed` names placeholders.
namespace rerunproof {

inline const std::vector<std::string> kOutsideBatches = {"workspace", "dsn"};

// Gives a cause that has no place the field's.
template <typename Work>
auto blaming(const Field& field, Work work) {
  try {
    return work();
  } catch (const UsageError& error) {
    field.refuse(error.what());
  }
}

// Why the placeholder would be empty under this config, or nothing if it has a value.
std::string why_valueless(const std::string& name, const Config& config);

void allow_placeholders(const Field& field, const std::string& text, const std::vector<std::string>& allowed);
void require_values(const Field& field, const std::string& text, const Config& config,
                    const std::vector<std::string>& allowed);

Command command_in(const Field& field, const Config& config, const std::vector<std::string>& allowed);

// A file or folder, with no pattern or placeholder.
std::string exact_path(const Field& field, const Config& config);

}  // namespace rerunproof
