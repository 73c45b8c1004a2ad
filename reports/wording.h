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

// A subject and what there is to say about it.
struct Remark {
  std::string subject;
  std::string text;
  std::string enable;  // A config line or package that would close the gap.
  std::vector<std::pair<std::string, std::string_view>>
      questions;  // Of each check that it is about, and that gave no answer.
};

// Skipped, waived and inconclusive checks, what each check left out, masks and tolerances, uncovered points, and the
// blind spots that are not on the first screen, each with its reason.
std::vector<Remark> untested_remarks(const Report& report);

// The same as counts, in a line. Empty if there is nothing to count.
std::string untested_count(const Report& report);

// Lost checks, a looser config, findings that are gone, and moved metrics.
std::vector<Remark> baseline_changes(const Report& report);

// The notes of the run and of each check, without repeats, and without those that are under "Not tested".
std::vector<std::string> all_notes(const Report& report);

}  // namespace rerunproof
