#pragma once

#include <compare>
#include <string>

namespace rerunproof {

// Something that the pipeline changed or may have changed, and that is neither reset nor compared.
struct BlindSpot {
  enum class Kind {
    Server,       // It is no target.
    EmptyTarget,  // It never had a row.
    UnreadFile,   // It lies in a target.
    UnreadTable,  // Its content cannot be read.
    Process,      // The harness had to end it in a clean run.
  };

  std::string name;  // As Config::blind_spots names it: the same from run to run.
  Kind kind = Kind::Server;
  std::string reason;  // A whole sentence, with no cell values. Once it is accepted, the config's own.
  bool accepted = false;

  auto operator<=>(const BlindSpot&) const = default;
};

}  // namespace rerunproof
