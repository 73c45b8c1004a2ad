#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace rerunproof::iceberg {

// The records of an Avro file, as an array of objects whose members are in the schema's order. Bytes are binary values.
// Throws Unreadable, as "shown: cause", and Doubt for a codec that the library lacks.
nlohmann::ordered_json read_avro(const std::filesystem::path& file, const std::string& shown);

}  // namespace rerunproof::iceberg
