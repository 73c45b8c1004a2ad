#pragma once

#include <exception>
#include <mutex>

#include "servers/endpoint.h"

namespace rerunproof::wire {

// Asks a proxy's listener, for all its connections, and remembers a Hold. For any thread.
class Gate {
 public:
  void listen(WireListener listener);
  bool has_listener() const;

  Passage ask(const Operation& point);
  // Between points: Pass or Hold.
  Passage ask() const;

  // Once every client has gone: ends a Hold, and rethrows what the listener threw.
  void reopen();

 private:
  mutable std::mutex mutex_;
  WireListener listener_;
  bool holding_ = false;
  std::exception_ptr error_;
};

}  // namespace rerunproof::wire
