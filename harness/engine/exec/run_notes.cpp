#include "engine/exec/run_notes.h"

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kNamesListed = 8;
constexpr std::size_t kNamesKept = 64;

// The first in sorted order, so that the order of runs makes no difference.
template <typename Item>
void gather(std::set<Item>& all, const std::set<Item>& more, std::size_t most = kNamesKept) {
  all.insert(more.begin(), more.end());
  while (all.size() > most) all.erase(std::prev(all.end()));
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
  gather(known->crossings, outcome.crossings);
  known->blind_spots.insert(outcome.blind_spots.begin(), outcome.blind_spots.end());
  if (is_clean) gather(known->killed_daemons, outcome.killed_daemons);
}

void RunNotes::add_scratch_read(const std::set<std::string>& paths) {
  const auto known = contents_.lock();
  known->scratch_read.insert(paths.begin(), paths.end());
}

void RunNotes::add_refusal(const Refusal& refusal) {
  const auto known = contents_.lock();
  gather(known->refusals, {refusal}, 2 * kNamesListed);
  if (!refusal.database.empty()) known->refused_databases.insert(refusal.database);
}

void RunNotes::add_client(const std::string& kind, const std::string& address) {
  const auto known = contents_.lock();
  known->used_servers.insert(kind);
  if (!address.empty()) gather(known->stand_ins[kind], {address});
}

void RunNotes::add_blind_spots(const std::set<BlindSpot>& spots) {
  contents_.lock()->blind_spots.insert(spots.begin(), spots.end());
}

void RunNotes::remark(const std::string& note) {
  const auto known = contents_.lock();
  known->remarks.insert(note);
}

std::vector<std::string> RunNotes::notes(bool with_refusals) const {
  const auto known = contents_.lock();
  std::vector<std::string> notes;
  const auto note = [&](const std::set<std::string>& names, const char* before, const char* after) {
    if (!names.empty()) notes.push_back(before + listed(names) + after);
  };
  for (const Refusal& refusal : with_refusals ? known->refusals : std::set<Refusal>())
    notes.push_back("The pipeline was refused " + refusal.place + ". " + refusal.advice);
  for (const auto& [kind, addresses] : known->stand_ins)
    note(addresses, ("The throwaway " + kind + " stood in for ").c_str(), ".");
  note(known->crossings,
       "On this machine a rename or a link cannot make these, since it would cross file systems (EXDEV): ",
       ". `mv` then copies, and is not atomic.");
  note(known->scratch_read, "Listed under `scratch`, but read by a later run: ",
       ". No fault strikes a scratch file, so take it off that list if a result can depend on it.");
  notes.insert(notes.end(), known->remarks.begin(), known->remarks.end());
  return notes;
}

std::string RunNotes::advice_on_refusals() const {
  std::vector<std::string> sentences;
  for (const Refusal& refusal : refusals()) sentences.push_back(refusal.advice);
  return join(sentences, " ");
}

std::set<BlindSpot> RunNotes::blind_spots() const {
  const auto known = contents_.lock();
  std::set<BlindSpot> spots = known->blind_spots;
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
