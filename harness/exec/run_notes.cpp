#include "exec/run_notes.h"

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kNamesListed = 8;
constexpr std::size_t kNamesKept = 64;

// The first in sorted order, so that the order of runs makes no difference.
void gather(std::set<std::string>& all, const std::set<std::string>& more) {
  all.insert(more.begin(), more.end());
  while (all.size() > kNamesKept) all.erase(std::prev(all.end()));
}

std::string listed(const std::set<std::string>& names) {
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > kNamesListed) {
    shown.resize(kNamesListed);
    shown.emplace_back("and more");
  }
  return join(shown, ", ");
}

}  // namespace

void RunNotes::add(const Outcome& outcome, bool is_clean) {
  ++runs_;
  const std::lock_guard lock(mutex_);
  gather(refused_connections_, outcome.refused_connections);
  gather(crossings_, outcome.crossings);
  gather(servers_, outcome.servers);
  if (is_clean) gather(killed_daemons_, outcome.killed_daemons);
}

void RunNotes::add_scratch_read(const std::set<std::string>& paths) {
  const std::lock_guard lock(mutex_);
  scratch_read_.insert(paths.begin(), paths.end());
}

void RunNotes::remark(const std::string& note) {
  const std::lock_guard lock(mutex_);
  remarks_.insert(note);
}

std::vector<std::string> RunNotes::notes() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> notes;
  const auto note = [&](const std::set<std::string>& names, const char* before, const char* after) {
    if (!names.empty()) notes.push_back(before + listed(names) + after);
  };
  note(refused_connections_, "A connection to another machine was refused: ",
       ". Set `network: true` to allow it, knowing that the command runs hundreds of times.");
  note(crossings_, "On this machine a rename or a link cannot make these, since it would cross file systems (EXDEV): ",
       ". `mv` then copies, and is not atomic.");
  note(scratch_read_, "Listed under `scratch`, but read by a later run: ",
       ". No fault strikes a scratch file, so take it off that list if a result can depend on it.");
  notes.insert(notes.end(), remarks_.begin(), remarks_.end());
  return notes;
}

std::set<BlindSpot> RunNotes::blind_spots() const {
  const std::lock_guard lock(mutex_);
  std::set<BlindSpot> spots;
  for (const std::string& server : servers_) {
    spots.insert({server, BlindSpot::Kind::Server,
                  "The pipeline talks to this server, which is no target: it is neither reset nor compared."});
  }
  for (const std::string& program : killed_daemons_) {
    spots.insert(
        {program, BlindSpot::Kind::Process,
         "It was still running after a clean run had exited, and was killed: what it had yet to do is not tested."});
  }
  return spots;
}

std::set<std::string> RunNotes::scratch_read() const {
  const std::lock_guard lock(mutex_);
  return scratch_read_;
}

}  // namespace rerunproof
