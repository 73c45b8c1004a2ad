#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "sandbox/process/counter_watch.h"
#include "sandbox/process/device_guard.h"
#include "sandbox/process/intent.h"
#include "sandbox/process/ipc.h"
#include "sandbox/process/listing_watch.h"
#include "sandbox/process/locator.h"
#include "sandbox/process/router.h"
#include "sandbox/process/sockets.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Turns system calls into intents, and notes in the outcome what the run looked at and what cannot be seen.
class Decoder {
 public:
  Decoder(const Launch& launch, Outcome& outcome);

  // Throws Hidden and NeedsRedirection. Asking again about the same stop does no harm.
  Intent decode(const Stop& stop);

  // Fills in what is known only from the result of a call that succeeded. False if it did nothing after all.
  bool complete(const Tracee& tracee, Intent& intent, std::uint64_t result);

  std::vector<std::string> newly_taken() { return overlay_.newly_taken(); }

  // Completes the outcome, after the last call.
  void finish();

 private:
  Place locate(const Stop& stop, const FileArguments& file, bool follow);
  void observe(pid_t thread, const Place& place, Aspect aspect);
  void observe(pid_t thread, const std::string& path, Aspect aspect);
  // The intent of a call that makes this use of one place, which the call's `target` names.
  Intent touch(const Stop& stop, Effect effect, Place& target, Use use);
  Intent open(const Stop& stop);
  Intent write(const Stop& stop);
  Intent sync(const Stop& stop, const Place& file);
  Intent change(const Stop& stop);
  Intent move(const Stop& stop);
  Intent annotate(const Stop& stop, bool is_kept);
  Intent look(const Stop& stop, Aspect aspect);
  Intent execute(const Stop& stop);
  Intent lock(const Stop& stop);
  Intent map(const Stop& stop);
  Intent bind(const Stop& stop);

  const Launch& launch_;
  Outcome& outcome_;
  Overlay overlay_;
  Locator locator_;
  DeviceGuard devices_{launch_.sandbox, outcome_};
  Router router_;
  Sockets sockets_;
  Ipc ipc_{launch_.sandbox, outcome_};
  ListingWatch listings_{outcome_.footprint};
  CounterWatch counters_{outcome_.footprint};
  std::set<ino_t> unsynced_;  // Nameless files, which may yet get a name.
};

}  // namespace rerunproof
