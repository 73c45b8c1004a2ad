#pragma once

#include <string>

#include "model/blind_spot.h"
#include "support/files.h"

namespace rerunproof {

// Whether the harness's own standard input holds anything, or may yet. It reads nothing, and never waits.
bool is_input_offered();

// A run's standard input, which is always empty.
class StandardInput {
 public:
  // If `is_watched`, it is an empty file that shows whether it was read. Otherwise it is /dev/null.
  explicit StandardInput(bool is_watched);

  int descriptor() const { return file_.get(); }
  bool was_read() const;

  // Whether this entry in /proc is a watched standard input, as /dev/stdin then is.
  static bool is_at(const std::string& path);
  static BlindSpot blind_spot();

 private:
  bool is_watched_;
  Descriptor file_;
};

}  // namespace rerunproof
