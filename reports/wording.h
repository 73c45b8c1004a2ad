#pragma once

#include <string>
#include <vector>

#include "model/report.h"

// What every format says, so that they all say the same. The text is raw: a format makes it safe.
namespace rerunproof {

constexpr const char* kReplayTimeline = "replay";
constexpr std::size_t kChecksumShown = 12;

// "a, b and c".
std::string and_list(std::vector<std::string> words);

// "1,200".
std::string with_commas(std::uint64_t number);

// With a capital at the start and a full stop at the end.
std::string as_sentence(std::string text);

// PASS, FAIL or INCONCLUSIVE.
std::string verdict_word(Verdict verdict);

// The verdict, with its cause, in a sentence or two.
std::string verdict_sentence(const Report& report);

// Whether doubt ended the run before any check, as when the clean run fails. A list of checks would only bury the
// cause.
bool stopped_before_checks(const Report& report);

// Advice marks code with backticks. Its parts are prose and code in turn, starting with prose.
std::vector<std::string> split_at_code(const std::string& text);

// "212 of 212 kill points, 4 distinct states, 19 pipeline runs, 2.1 s, seed 7".
std::string coverage_line(const Report& report);

// Those that were planned, and neither judged nor played in vain.
std::uint64_t cases_not_run(const CheckResult& check);

// A check's result after its status: "212 cases, 1 finding", or why it did not run.
std::string check_outcome(const Report& report, const CheckResult& check);

// The first lines of a finding's detail.
std::vector<std::string> detail_lines(const Finding& finding);

// "34 scenarios end this way: first batch, points 12-45". Empty if there is nothing to add to the steps.
std::string extent_line(const Finding& finding);

// "new", "known", "worse: ..." or "waived". Empty for a plain failure.
std::string standing_label(const Report& report, const CheckResult& check, const Finding& finding);

// Whether this finding is one of those that fail the run.
bool is_blocking(const Report& report, const CheckResult& check, const Finding& finding);

struct ListedFinding {
  const CheckResult& check;
  const Finding& finding;
};

// Every finding, with those that fail the run first.
std::vector<ListedFinding> listed_findings(const Report& report);

// The findings that are one flaw, seen by several checks, as places in that list. The first is the one to show.
using Flaw = std::vector<std::size_t>;
std::vector<Flaw> flaws_among(const Report& report, const std::vector<ListedFinding>& findings);

// A finding's summary without the row counts of its example.
std::string headline_of(const Finding& finding);

// "Run it from /srv/orders". Empty if the report does not say.
std::string replay_folder_line(const Report& report);

// A subject and what there is to say about it.
struct Remark {
  std::string subject;
  std::string text;
  std::string enable;  // A config line or package that would close the gap.
};

std::string one_line(const Remark& remark);

// Skipped, waived and inconclusive checks, what each check left out, masks and tolerances, uncovered points, and the
// blind spots that are not on the first screen, each with its reason.
std::vector<Remark> not_tested(const Report& report);

// Lost checks, a looser config, findings that are gone, and moved metrics.
std::vector<Remark> baseline_changes(const Report& report);

// The notes of the run and of each check, without repeats, and without those that are under "Not tested".
std::vector<std::string> all_notes(const Report& report);

}  // namespace rerunproof
