#pragma once

#include <functional>
#include <mutex>

#include "model/operation.h"

namespace rerunproof {

// What becomes of the message at a point.
enum class Passage {
  Pass,
  Hold,    // It and all later ones are held back until the run is over, as the pipeline is being killed.
  Drop,    // Its connection is closed. The server keeps what it has had.
  Refuse,  // The client gets HTTP's 503 in its place.
};

// Called for one point at a time, from any thread, with Effect::Send.
using WireListener = std::function<Passage(const Operation&)>;

namespace wire {

// Asks the listener for all the connections of one worker, and remembers a Hold. For any thread.
class Gate {
 public:
  // Null: no listener.
  void listen(WireListener listener);
  bool has_listener() const;

  Passage ask(const Operation& point);
  // Between points: Pass or Hold.
  Passage ask() const;

  // Once every client has gone: ends a Hold.
  void reopen();

 private:
  mutable std::mutex mutex_;
  WireListener listener_;
  bool holding_ = false;
};

}  // namespace wire
}  // namespace rerunproof
