#include "sandbox/process/confinement.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <set>

#include "model/footprint_log.h"
#include "sandbox/process/decoder.h"
#include "sandbox/process/redirector.h"
#include "support/files.h"

namespace rerunproof {
namespace {

bool uses_a_name(const Call& call) {
  return call.target.path != kNoArgument || call.effect == Effect::SetMetadata || call.shape == Shape::List ||
         call.shape == Shape::WorkingFolder || call.effect == Effect::Send;
}

// The server itself must signal its other processes, but a program that it starts is the pipeline's.
bool reaches_a_process(const Call& call) { return call.shape >= Shape::Signal && call.shape <= Shape::Ipc; }

void enter(const Tracee& tracee, const CallEntry& entry, bool is_the_server, Decoder& decoder, Redirector& redirector) {
  const auto call = std::ranges::find(known_calls(), static_cast<int>(entry.number), &Call::number);
  Intent intent;
  if (const auto refused = refused_calls().find(static_cast<int>(entry.number)); refused != refused_calls().end())
    intent.answer = -refused->second;
  try {
    if (call != known_calls().end() && (uses_a_name(*call) || (!is_the_server && reaches_a_process(*call))))
      intent = decoder.decode({tracee, *call, entry});
  } catch (...) {
    intent = {.answer = -EIO};  // A call that was not understood must not reach a real file or server.
  }
  if (intent.answer) {
    tracee.skip_call(*intent.answer);
  } else if (intent.redirection) {
    if (!redirector.has_room(tracee, entry, intent.redirection)) return;
    redirector.apply(tracee, entry, intent.redirection);
  }
  tracee.finish_call();
}

}  // namespace

Confinement::Confinement(pid_t process, Sandbox sandbox, std::shared_ptr<Network> network)
    : launch_{.sandbox = std::move(sandbox), .network = std::move(network)} {
  launch_.sandbox.mounted = false;
  launch_.watch.reads = FootprintLog::is_open();  // A verdict rests on what the server reads for the pipeline too.
  std::promise<int> attached;
  std::future<int> error = attached.get_future();
  thread_ = std::jthread(&Confinement::trace, this, process, std::move(attached));
  errno = error.get();
  if (errno != 0) throw_system_error("cannot trace the server, to give it the scenario's files");
}

void Confinement::trace(pid_t process, std::promise<int> attached) {
  // It cannot leave the kernel again without stopping.
  attached.set_value(Tracee(process).seize() ? 0 : errno);
  Outcome unused;
  Decoder decoder(launch_, unused);
  Redirector redirector;
  std::set<pid_t> living = {process};
  while (const std::optional<Event> event = next_event()) {
    const Tracee tracee(event->thread);
    event->kind == Event::Gone ? void(living.erase(event->thread)) : void(living.insert(event->thread));
    if (event->thread == process) suspended_ = event->kind == Event::Suspended;
    if (event->kind == Event::Gone || event->kind == Event::Executed) redirector.forget(event->thread);
    if (!living.contains(process)) {
      for (const pid_t orphan : living) ::kill(orphan, SIGKILL);
    } else if (event->kind == Event::Suspended) {
      tracee.stay_suspended();
    } else if (event->kind != Event::Returned) {
      tracee.finish_call(event->kind == Event::Stopped ? event->number : 0);
    } else if (const std::optional<CallEntry> entry = tracee.entry()) {
      enter(tracee, *entry, event->thread == process, decoder, redirector);
    } else {
      redirector.finish(tracee);
      tracee.finish_call();
    }
  }
  decoder.finish();
}

}  // namespace rerunproof
