#include "engine/exec/run_notes.h"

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
  const auto known = contents_.lock();
  ++known->runs;
  gather(known->refused_connections, outcome.refused_connections);
  gather(known->crossings, outcome.crossings);
  gather(known->servers, outcome.servers);
  known->blind_spots.insert(outcome.blind_spots.begin(), outcome.blind_spots.end());
  if (is_clean) gather(known->killed_daemons, outcome.killed_daemons);
}

void RunNotes::add_scratch_read(const std::set<std::string>& paths) {
  const auto known = contents_.lock();
  known->scratch_read.insert(paths.begin(), paths.end());
}

void RunNotes::add_target_servers(const std::set<std::string>& servers) {
  std::erase_if(contents_.lock()->servers, [&](const std::string& server) { return servers.contains(server); });
}

void RunNotes::add_blind_spots(const std::set<BlindSpot>& spots) {
  contents_.lock()->blind_spots.insert(spots.begin(), spots.end());
}

void RunNotes::remark(const std::string& note) {
  const auto known = contents_.lock();
  known->remarks.insert(note);
}

std::vector<std::string> RunNotes::notes() const {
  const auto known = contents_.lock();
  std::vector<std::string> notes;
  const auto note = [&](const std::set<std::string>& names, const char* before, const char* after) {
    if (!names.empty()) notes.push_back(before + listed(names) + after);
  };
  note(known->refused_connections, "A connection to another machine was refused: ",
       ". Set `network: true` to allow it, knowing that the command runs hundreds of times.");
  note(known->crossings,
       "On this machine a rename or a link cannot make these, since it would cross file systems (EXDEV): ",
       ". `mv` then copies, and is not atomic.");
  note(known->scratch_read, "Listed under `scratch`, but read by a later run: ",
       ". No fault strikes a scratch file, so take it off that list if a result can depend on it.");
  notes.insert(notes.end(), known->remarks.begin(), known->remarks.end());
  return notes;
}

std::set<BlindSpot> RunNotes::blind_spots() const {
  const auto known = contents_.lock();
  std::set<BlindSpot> spots = known->blind_spots;
  for (const std::string& server : known->servers) {
    spots.insert({server, BlindSpot::Kind::Server,
                  "The pipeline talks to this server, which is no target: it is neither reset nor compared."});
  }
  for (const std::string& program : known->killed_daemons) {
    spots.insert(
        {program, BlindSpot::Kind::Process,
         "It was still running after a clean run had exited, and was killed: what it had yet to do is not tested."});
  }
  return spots;
}

std::set<std::string> RunNotes::scratch_read() const {
  const auto known = contents_.lock();
  return known->scratch_read;
}

}  // namespace rerunproof
