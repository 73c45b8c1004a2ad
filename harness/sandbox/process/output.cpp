#include "sandbox/process/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>

namespace rerunproof {
namespace {

constexpr std::size_t kTail = 8192;
constexpr std::size_t kBuffer = 65536;
// Empties the largest pipe, yet ends even if the pipeline has handed its output to some process outside the tree.
constexpr int kMaxLastReads = 256;

}  // namespace

Output::Output(std::function<void(std::string_view)> on_stdout)
    : on_stdout_(std::move(on_stdout)),
      kept_(make_pipe()),
      streamed_(on_stdout_ ? make_pipe() : Pipe{Descriptor(), Descriptor()}),
      finished_(::eventfd(0, EFD_CLOEXEC)),
      buffer_(kBuffer) {
  if (!finished_) throw_system_error("cannot make an event descriptor");
}

Output::Pipe Output::make_pipe() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string_view Output::read_from(const Pipe& pipe) {
  const ssize_t bytes = ::read(pipe.reader.get(), buffer_.data(), buffer_.size());
  return {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

bool Output::pump(std::chrono::milliseconds patience) {
  // The event is looked at first, so that nothing can be written after the pipes are seen empty.
  pollfd sources[] = {
      {finished_.get(), POLLIN, 0}, {kept_.reader.get(), POLLIN, 0}, {streamed_.reader.get(), POLLIN, 0}};
  if (::poll(sources, std::size(sources), static_cast<int>(patience.count())) <= 0) return true;
  if (sources[1].revents != 0) {
    tail_ += read_from(kept_);
    if (tail_.size() > 2 * kTail) tail_ = tail();
  }
  if (sources[2].revents != 0) on_stdout_(read_from(streamed_));
  if (sources[0].revents == 0) return true;
  return (sources[1].revents != 0 || sources[2].revents != 0) && ++reads_after_finish_ < kMaxLastReads;
}

void Output::finish() const { ::eventfd_write(finished_.get(), 1); }

std::string Output::tail() const { return tail_.substr(tail_.size() - std::min(tail_.size(), kTail)); }

}  // namespace rerunproof
