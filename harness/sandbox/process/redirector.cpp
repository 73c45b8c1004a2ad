#include "sandbox/process/redirector.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "model/error.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kLeastMemory = 4096;

// Sets the call's arguments, and gives the bytes that they point to, for a block at `address`.
std::string lay_out(const Redirection& redirection, std::uint64_t address, CallEntry& call) {
  std::string block;
  const auto add = [&](std::string_view bytes) {
    const std::uint64_t start = address + block.size();
    block += bytes;
    block.append(sizeof start - block.size() % sizeof start, '\0');
    return start;
  };
  call.number = redirection.number.value_or(call.number);
  for (const auto& [index, value] : redirection.values) call.arguments.at(index) = value;
  for (const auto& [index, bytes] : redirection.bytes) call.arguments.at(index) = add(bytes);
  for (const auto& [index, words] : redirection.lists) {
    std::vector<std::uint64_t> pointers;
    for (const Redirection::Word& word : words) {
      const auto* text = std::get_if<std::string>(&word);
      pointers.push_back(text != nullptr ? add(*text) : std::get<std::uint64_t>(word));
    }
    call.arguments.at(index) = add({reinterpret_cast<const char*>(pointers.data()), pointers.size() * sizeof address});
  }
  return block;
}

}  // namespace

bool Redirector::has_room(const Tracee& tracee, const CallEntry& entry, const Redirection& redirection) {
  if (!redirection.needs_memory()) return true;
  Thread& thread = threads_[tracee.thread()];
  CallEntry call = entry;
  const std::uint64_t needed = lay_out(redirection, 0, call).size();
  if (needed <= thread.size) return true;
  thread = {.size = std::max(kLeastMemory, 2 * needed), .original = entry, .is_mapping = true};
  tracee.set_call({.number = SYS_mmap,
                   .arguments = {0, thread.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0}});
  tracee.finish_call();
  return false;
}

void Redirector::apply(const Tracee& tracee, const CallEntry& entry, const Redirection& redirection) {
  Thread& thread = threads_[tracee.thread()];
  CallEntry call = entry;
  // If this fails, the kernel finds no path there either.
  tracee.write(thread.address, lay_out(redirection, thread.address, call));
  tracee.set_call(call);
  thread.original = entry;
  thread.result = redirection.result;
}

void Redirector::finish(const Tracee& tracee) {
  const auto found = threads_.find(tracee.thread());
  if (found == threads_.end() || !found->second.original) return;
  Thread& thread = found->second;
  const CallEntry original = *std::exchange(thread.original, std::nullopt);
  const std::optional<std::int64_t> result = tracee.result();
  if (!result) return;
  if (!std::exchange(thread.is_mapping, false))
    return tracee.end_call(original, *result < 0 ? *result : thread.result.value_or(*result));
  if (*result < 0) throw Doubt("cannot map a page into the pipeline, to redirect its paths");
  thread.address = static_cast<std::uint64_t>(*result);
  tracee.repeat_call(original);
}

}  // namespace rerunproof
