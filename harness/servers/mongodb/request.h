#pragma once

#include <string>

#include "servers/mongodb/messages.h"

namespace rerunproof::mongodb {

// What a request asks of the server.
struct Request {
  enum class Kind {
    Hello,
    Login,
    Upkeep,  // It touches no data, and drivers send it when they see fit.
    Read,
    Write,
    Commit,
    Refused,  // It could change what is not reset, such as the server's settings.
  };

  Kind kind = Kind::Refused;
  std::string name;
  std::string label;  // With its collection: "insert orders".
  bool removes = false;
  bool reads_history = false;  // The oplog, which also has the writes of other scenarios.
  bool mentions_clock = false;
};

Request request_in(const Message& message);

}  // namespace rerunproof::mongodb
