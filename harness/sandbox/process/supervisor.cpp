#include "sandbox/process/supervisor.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <deque>
#include <unordered_set>

#include "model/error.h"
#include "sandbox/process/decoder.h"
#include "sandbox/process/family.h"
#include "sandbox/process/filter.h"
#include "sandbox/process/launcher.h"
#include "sandbox/process/output.h"
#include "sandbox/process/ownership.h"
#include "sandbox/process/procfs.h"
#include "sandbox/process/redirector.h"
#include "sandbox/process/standard_input.h"
#include "sandbox/process/tracee.h"
#include "sandbox/process/watchdog.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMaxNoted = 48;

bool changes_files(const Intent& intent) { return intent.operation && intent.operation->effect < Effect::Send; }

// Answers every stop of one process tree. Calls that change files take turns: while one is under way, the others wait
// at their entry, so that the observer never sees half a write.
class Tracer {
 public:
  Tracer(const Launch& launch, Observer& observer, pid_t first, Output& output)
      : observer_(observer),
        launch_(launch),
        family_(first),
        decoder_(launch, outcome_),
        watchdog_(launch, observer, family_, output) {}

  Outcome run() {
    const Tracee first(family_.first());
    if (!first.adopt() && !family_.doomed()) throw_system_error("cannot trace the pipeline");
    first.resume();
    while (const auto event = next_event()) {
      handle(*event);
      admit_waiting();
    }
    decoder_.finish();
    watchdog_.finish(outcome_);
    return std::move(outcome_);
  }

 private:
  struct Turn {
    pid_t thread;
    Intent intent;
  };

  void handle(const Event& event) {
    const Tracee tracee(event.thread);
    watchdog_.saw_event();
    if (event.kind == Event::Gone) {
      if (event.thread == family_.first() && family_.first_lives()) outcome_.status = event.number;
      outcome_.processor_time = std::max<Duration>(outcome_.processor_time, event.processor_time);
      family_.remove(event.thread);
      return forget(event.thread);
    }
    family_.add(event.thread);
    if (family_.doomed()) {
      ::kill(event.thread, SIGKILL);
    } else if (event.kind == Event::Entering) {
      enter(tracee);
    } else if (event.kind == Event::Returned) {
      redirector_.finish(tracee);
      // The thread may go on while the observer looks, since its next change has to wait for this one.
      const auto done = has_turn(event.thread) ? end_turn(tracee.result()) : std::nullopt;
      if (done && launch_.watch.in_order) tell_observer(*done);
      if (!family_.doomed()) tracee.resume();
      if (done && !launch_.watch.in_order) tell_observer(*done);
    } else if (event.kind == Event::Executed) {
      // The thread has taken over the id of its process, whose other threads are gone.
      if (event.number != event.thread) family_.remove(event.number);
      redirector_.forget(event.number);
      forget(event.thread);
      tracee.resume();
    } else {
      // A stopped pipeline would only wait for its timeout, so stops are undone. New threads begin with one too.
      tracee.resume(event.number == SIGSTOP ? 0 : event.number);
    }
  }

  void forget(pid_t thread) {
    std::erase(waiting_, thread);
    inspected_.erase(thread);
    redirector_.forget(thread);
    if (const auto done = has_turn(thread) ? end_turn(std::nullopt) : std::nullopt) tell_observer(*done);
  }

  bool has_turn(pid_t thread) const { return turn_ && turn_->thread == thread; }

  bool awaits_first() const { return orphaning_ && family_.first_lives(); }

  void admit_waiting() {
    while (!turn_ && !awaits_first() && !waiting_.empty() && !family_.doomed()) {
      const Tracee next(waiting_.front());
      waiting_.pop_front();
      enter(next);
    }
    // A splice from an empty pipe must not keep out the very process that is to fill it.
    watchdog_.dislodge(turn_ && turn_->intent.may_block && !waiting_.empty() ? turn_->thread : 0);
  }

  void enter(const Tracee& tracee) {
    const std::optional<CallEntry> entry = tracee.entry();
    if (!entry) return;
    if (entry->tag == kForeignCall) throw untraceable(tracee, "makes 32-bit system calls");
    const bool is_ours = entry->tag < known_calls().size() &&
                         static_cast<std::uint64_t>(known_calls()[entry->tag].number) == entry->number;
    if (!is_ours) throw untraceable(tracee, "has a seccomp filter that asks for a tracer of its own");
    const Call& call = known_calls()[entry->tag];
    const bool is_exit = call.effect == Effect::Exit;
    if (is_exit && !is_first(tracee)) return tracee.resume();
    // What a name means can change with the call that is under way, so names are resolved only after it.
    if (awaits_first() || (turn_ && call.effect != Effect::Write)) return waiting_.push_back(tracee.thread());
    try {
      Intent intent = decoder_.decode({tracee, call, *entry});
      for (const std::string& path : decoder_.newly_taken()) {
        const Watchdog::Pause pause(watchdog_);
        outcome_.taken.insert(path);
        observer_.taken(path);
      }
      proceed(tracee, *entry, std::move(intent));
    } catch (const Hidden&) {
      // A dying process hides its files too.
      if (tracee.entry()) throw untraceable(tracee, "hides its files and memory from this user (it is not dumpable)");
    }
  }

  static void answer(const Tracee& tracee, std::int64_t result) {
    tracee.skip_call(result);
    tracee.resume();
  }

  void proceed(const Tracee& tracee, const CallEntry& entry, Intent intent) {
    if (intent.answer) return answer(tracee, *intent.answer);
    if (turn_ && (intent.runs_alone || intent.operation)) return waiting_.push_back(tracee.thread());
    // First, since the call may have to be made again, and the observer must hear of it once.
    if (!redirector_.has_room(tracee, entry, intent.redirection ? intent.redirection : intent.on_a_full_disk)) return;
    if (intent.operation && !consult(tracee, intent)) return;
    if (launch_.skips_syncs && intent.operation && intent.operation->effect == Effect::Sync) {
      answer(tracee, 0);
      return tell_observer(*intent.operation);
    }
    if (intent.redirection) redirector_.apply(tracee, entry, intent.redirection);
    if (!intent.runs_alone) return intent.redirection ? tracee.finish_call() : tracee.resume();
    if (changes_files(intent)) inspect_program(tracee);
    turn_ = {tracee.thread(), std::move(intent)};
    tracee.finish_call();
  }

  // Asks the observer, and does as told. True if the call is to go on.
  bool consult(const Tracee& tracee, Intent& intent) {
    Operation& operation = *intent.operation;
    for (const std::string* path : {&operation.path, &operation.from}) {
      if (changes_files(intent) && operation.effect != Effect::Sync && !path->empty()) outcome_.touched.insert(*path);
    }
    operation.process = family_.process_of(tracee.thread());
    const bool by_first = is_first(tracee);
    Action action;
    {
      const Watchdog::Pause pause(watchdog_);
      action = observer_.before(operation, by_first);
    }
    switch (action.kind) {
      case Action::Proceed:
        break;
      case Action::FillDisk:
        action.number = ENOSPC;
        if (intent.on_a_full_disk) {
          intent.redirection = intent.on_a_full_disk;
          break;
        }
        [[fallthrough]];
      case Action::Fail:
        if (operation.effect == Effect::Exit || family_.doomed()) break;
        answer(tracee, -action.number);
        return false;
      case Action::KillAll:
        family_.kill_all();
        break;
      case Action::SignalAll:
        ::kill(-family_.first(), action.number);
        break;
      case Action::KillFirst:
        if (family_.first_lives()) ::kill(family_.first(), SIGKILL);
        if (by_first) return false;
        break;
      case Action::Orphan:
        if (family_.first_lives()) ::kill(family_.first(), SIGKILL);
        orphaning_ = true;
        waiting_.push_front(tracee.thread());
        return false;
      case Action::KillCaller:
        ::kill(tracee.thread(), SIGKILL);
        return false;
    }
    return !family_.doomed();
  }

  // Gives what the call changed. Without a result the thread died in its call, which may have done its work.
  std::optional<Operation> end_turn(std::optional<std::int64_t> result) {
    Turn turn = std::move(*turn_);
    turn_.reset();
    if (family_.doomed()) return std::nullopt;
    if (result) doubt_own_failure(turn.intent, *result);
    if (result.value_or(0) < 0 || !changes_files(turn.intent)) return std::nullopt;
    const bool changed = result ? decoder_.complete(Tracee(turn.thread), turn.intent, *result)
                                : turn.intent.operation->effect != Effect::Sync;
    return changed ? std::move(turn.intent.operation) : std::nullopt;
  }

  // A call that fails for the sandbox's sake says nothing of the pipeline.
  void doubt_own_failure(const Intent& intent, std::int64_t result) const {
    const bool joins_two_mounts =
        intent.operation && !intent.operation->path.empty() &&
        (intent.operation->effect == Effect::Rename || intent.operation->effect == Effect::Link);
    if (result == -EXDEV && launch_.sandbox.mounted && joins_two_mounts) throw NeedsRedirection();
    struct statvfs disk = {};
    const bool is_short = result >= 0 && static_cast<std::uint64_t>(result) < intent.requested;
    if (result == -ENOSPC || result == -EDQUOT ||
        (is_short && ::statvfs(launch_.sandbox.root.c_str(), &disk) == 0 && disk.f_bavail == 0)) {
      throw Doubt("the harness's own scratch disk is full; point TMPDIR at one with more room");
    }
  }

  void tell_observer(const Operation& done) {
    watchdog_.saw_progress();
    const Watchdog::Pause pause(watchdog_);
    observer_.after(done);
  }

  void inspect_program(const Tracee& tracee) {
    if (inspected_.insert(family_.process_of(tracee.thread())).second && procfs::ignores_preload(tracee.thread())) {
      note(outcome_.without_preload, procfs::program_name(family_.process_of(tracee.thread())));
    }
  }

  bool is_first(const Tracee& tracee) const {
    return family_.first_lives() && family_.process_of(tracee.thread()) == family_.first();
  }

  static Doubt untraceable(const Tracee& tracee, std::string_view why) {
    return Doubt(fmt::format("cannot see what {} changes: it {}", procfs::program_name(tracee.thread()), why));
  }

  Observer& observer_;
  const Launch& launch_;
  Outcome outcome_;
  Family family_;
  Decoder decoder_;
  Redirector redirector_;
  Watchdog watchdog_;
  std::optional<Turn> turn_;
  std::deque<pid_t> waiting_;
  bool orphaning_ = false;
  std::unordered_set<pid_t> inspected_;  // Processes whose present program has been looked at.
};

}  // namespace

void note(std::set<std::string>& names, const std::string& name) {
  if (names.size() < kMaxNoted) names.insert(name);
}

void note(std::set<BlindSpot>& spots, const BlindSpot& spot) {
  if (spots.size() < kMaxNoted) spots.insert(spot);
}

Outcome supervise(const Launch& launch, Observer& observer) {
  throw_if_cancelled();
  const auto start = std::chrono::steady_clock::now();
  const ScenarioTracer tracer(launch.sandbox.root);
  Output output(launch.on_stdout);
  const StandardInput input(launch.withholds_input);
  const Started started =
      start_traced(launch, input.descriptor(), output.stdout_descriptor(), output.stderr_descriptor());
  Outcome outcome = Tracer(launch, observer, started.process, output).run();
  started.explain(outcome);
  if (input.was_read()) outcome.blind_spots.insert(StandardInput::blind_spot());
  outcome.took = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
  throw_if_cancelled();
  return outcome;
}

}  // namespace rerunproof
