#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace rerunproof {

// The pipes behind a pipeline's standard output and error. Keeps only the end of what comes through them.
class Output {
 public:
  // If `on_stdout` is set, it takes standard output.
  explicit Output(std::function<void(std::string_view)> on_stdout);

  int stdout_descriptor() const { return (on_stdout_ ? streamed_ : kept_).writer.get(); }
  int stderr_descriptor() const { return kept_.writer.get(); }

  // Reads what has come, waiting for some at most this long. False once finish() has been called and all is read.
  bool pump(std::chrono::milliseconds patience);

  // From any thread, once nothing writes any more.
  void finish() const;

  std::string tail() const;

 private:
  struct Pipe {
    Descriptor reader;
    Descriptor writer;
  };

  static Pipe make_pipe();
  std::string_view read_from(const Pipe& pipe);

  std::function<void(std::string_view)> on_stdout_;
  Pipe kept_;
  Pipe streamed_;
  Descriptor finished_;
  std::vector<char> buffer_;
  std::string tail_;
  int reads_after_finish_ = 0;
};

}  // namespace rerunproof
