#include "reports/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/advice/check_profile.h"
#include "reports/metric_diff.h"
#include "reports/names.h"

namespace rerunproof {
namespace {

std::vector<std::string> checks_where(const Report& report, const auto& test) {
  std::vector<std::string> ids;
  for (const CheckResult& check : report.checks) {
    if (test(check)) ids.push_back(check.id);
  }
  return ids;
}

std::vector<std::string> checks_with(const Report& report, Status status) {
  return checks_where(report, [&](const CheckResult& check) { return check.status == status; });
}

std::string failure_sentence(const Report& report, const std::string& subject) {
  const auto failed = checks_where(report, [&](const CheckResult& check) { return fails_the_run(report, check); });
  if (!report.baseline) {
    const std::size_t tried = report.checks.size() - checks_with(report, Status::Skipped).size();
    return fmt::format("{} fails {} of {}: {}.", subject, failed.size(), count_of(tried, "check"), and_list(failed));
  }
  std::vector<std::string> causes;
  if (!failed.empty()) causes.push_back("it has new or worse findings in " + and_list(failed));
  const std::vector<std::string>& lost = report.baseline->lost_checks;
  if (!lost.empty()) causes.push_back(and_list(lost) + (lost.size() == 1 ? " no longer runs" : " no longer run"));
  if (!report.baseline->loosened.empty()) causes.push_back("its config lets more pass");
  return fmt::format("{} is worse than its baseline: {}.", subject, join(causes, ", and "));
}

std::string doubt_cause(const Report& report) {
  if (report.reason) return *report.reason;
  if (report.coverage.cut_short) return "the budget ran out before every scenario had run";
  const auto unsure = checks_where(report, is_in_doubt);
  if (!unsure.empty()) return and_list(unsure) + " could not reach an answer";
  if (is_incomplete(report)) return "some kill points were not covered";
  const bool any_ran = !checks_with(report, Status::Pass).empty() || !checks_with(report, Status::Fail).empty();
  const std::string spots = blind_spot_phrase(report);
  return any_ran && !spots.empty() ? "the run is strict, and has " + spots : "no check could run";
}

std::string pass_sentence(const Report& report, const std::string& subject) {
  std::uint64_t known = 0;
  for (const CheckResult& check : report.checks) known += check.status == Status::Fail ? check.findings.size() : 0;
  if (known > 0) {
    return fmt::format("{} is no worse than its baseline, but still has {}.", subject,
                       count_of(known, "known finding"));
  }
  const std::size_t passed = checks_with(report, Status::Pass).size();
  const std::vector<std::string> waived = checks_with(report, Status::Waived);
  return fmt::format("{} passed {} that ran{}.", subject,
                     passed == 1 ? "the one check" : "all " + count_of(passed, "check"),
                     waived.empty() ? "" : ", with " + and_list(waived) + " waived");
}

std::string uncovered_reason(const Report& report) {
  if (report.coverage.cut_short) return "the budget ran out";
  if (report.shard.count > 1) return "they belong to other shards";
  return report.reason.value_or("no kill there was judged");
}

std::string treatment_of(const Mask& mask) {
  if (!mask.compared_as) return mask.is_volatile ? "masked" : "ignored";
  switch (*mask.compared_as) {
    case Volatility::Clock:
      return "compared only by whether it is NULL";
    case Volatility::Surrogate:
      return "compared as a surrogate, which may hold any unique values";
  }
  return "";
}

// Subjects of which the same is said share one remark.
std::vector<Remark> grouped(const std::vector<Remark>& remarks) {
  std::vector<Remark> groups;
  for (const Remark& remark : remarks) {
    const auto same = std::ranges::find_if(
        groups, [&](const Remark& group) { return group.text == remark.text && group.enable == remark.enable; });
    if (same == groups.end()) {
      groups.push_back(remark);
    } else {
      same->subject += ", " + remark.subject;
      same->questions.insert(same->questions.end(), remark.questions.begin(), remark.questions.end());
    }
  }
  return groups;
}

std::string describe_move(const MovedMetric& moved) {
  if (moved.before.readings.empty()) return "is new";
  if (moved.after.readings.empty()) return "is gone";
  const MetricReading& before = moved.before.readings.front();
  const MetricReading& after = moved.after.readings.front();
  std::string text =
      fmt::format("moved on the same batches: {} ({}) before, {} ({}) now", count_of(before.rows, "row"),
                  before.checksum.substr(0, 8), count_of(after.rows, "row"), after.checksum.substr(0, 8));
  if (moved.before.columns != moved.after.columns) return text;
  const std::vector<RowChange> changes = metric_diff(moved.after.columns, before, after).samples;
  if (changes.empty()) return text;
  const auto spelt = [](const std::optional<Row>& row) {
    std::vector<std::string> cells;
    for (const Cell& cell : row.value_or(Row())) cells.push_back(display(cell));
    return row ? "(" + join(cells, ", ") + ")" : "no row";
  };
  return fmt::format("{}; first difference: {} became {}", text, spelt(changes[0].expected), spelt(changes[0].actual));
}

}  // namespace

std::string and_list(std::vector<std::string> words) {
  if (words.size() < 2) return join(words, "");
  const std::string last = std::move(words.back());
  words.pop_back();
  return join(words, ", ") + " and " + last;
}

std::string with_commas(std::uint64_t number) { return split(count_of(number, "x"), ' ').front(); }

std::string as_sentence(std::string text) {
  text = trim(text);
  if (text.empty()) return text;
  // A first word such as order_lines or app.db is a name, and keeps its spelling.
  const std::string_view word = std::string_view(text).substr(0, text.find_first_of(" :"));
  if (std::ranges::all_of(word, [](unsigned char letter) { return std::islower(letter) != 0; })) {
    text.front() = static_cast<char>(std::toupper(text.front()));
  }
  return text.find_last_of(".?!") == text.size() - 1 ? text : text + ".";
}

std::string verdict_word(Verdict verdict) {
  if (verdict == Verdict::Pass) return "PASS";
  return verdict == Verdict::Fail ? "FAIL" : "INCONCLUSIVE";
}

std::string verdict_sentence(const Report& report) {
  const std::string subject = report.name.empty() ? "The pipeline" : report.name;
  std::string sentence;
  if (report.verdict == Verdict::Fail) {
    sentence = failure_sentence(report, subject);
  } else if (report.verdict == Verdict::Pass) {
    sentence = pass_sentence(report, subject);
    if (report.coverage.quick) sentence += " The depth was quick, so this is only a sample.";
    if (const std::string spots = blind_spot_phrase(report); !spots.empty()) sentence += " It has " + spots + ".";
  } else {
    sentence = as_sentence(fmt::format("There is no verdict on {}: {}", report.name.empty() ? "the pipeline" : subject,
                                       doubt_cause(report)));
  }
  if (report.shard.count == 1) return sentence;
  return fmt::format("In shard {} of {} alone: {} This is only a part of the run; merge the shards for its verdict.",
                     report.shard.index, report.shard.count, sentence);
}

bool stopped_before_checks(const Report& report) {
  return report.reason && report.verdict == Verdict::Inconclusive &&
         std::ranges::all_of(report.checks,
                             [](const CheckResult& check) { return check.cases == 0 && check.findings.empty(); });
}

std::vector<std::string> split_at_code(const std::string& text) {
  const std::vector<std::string> parts = split(text, '`');
  const bool is_balanced = parts.size() % 2 == 1 && text.find("``") == std::string::npos;
  return is_balanced ? parts : std::vector{text};
}

std::string coverage_line(const Report& report) {
  const Coverage& coverage = report.coverage;
  std::vector<std::string> parts;
  if (coverage.points > 0) {
    parts.push_back(fmt::format("{} of {}{}", with_commas(coverage.points_covered),
                                count_of(coverage.points, "kill point"),
                                coverage.exhaustive ? " (a real kill at each)" : ""));
    parts.push_back(count_of(coverage.distinct_states, "distinct state"));
  }
  const char* depth = coverage.quick ? " (quick depth, only a sample)" : coverage.light ? " (light depth)" : "";
  parts.push_back(count_of(coverage.pipeline_runs, "pipeline run") + depth);
  parts.push_back(fmt::format("{:.1f} s", report.seconds));
  parts.push_back(fmt::format("seed {}", report.seed));
  return join(parts, ", ");
}

std::uint64_t cases_not_run(const CheckResult& check) {
  return check.planned - std::min(check.planned, check.cases + check.not_judged);
}

std::string check_outcome(const Report& report, const CheckResult& check) {
  if (check.status == Status::Skipped) return check.reason.value_or("");
  std::string text = count_of(check.cases, "case");
  if (check.cases < check.planned) text = with_commas(check.cases) + " of " + count_of(check.planned, "case");
  if (report.shard.count > 1) text += " in this shard";
  if (check.not_judged > 0) text += ", " + with_commas(check.not_judged) + " not judged";
  if (!check.findings.empty()) {
    const bool known = check.status == Status::Fail && !fails_the_run(report, check);
    text += ", " + count_of(check.findings.size(), known ? "known finding" : "finding");
  }
  return check.reason ? text + "; " + *check.reason : text;
}

std::vector<Remark> untested_remarks(const Report& report) {
  std::vector<Remark> gaps;
  const Coverage& coverage = report.coverage;
  if (coverage.points_covered < coverage.points) {
    gaps.push_back({count_of(coverage.points - coverage.points_covered, "kill point"),
                    "not covered: " + uncovered_reason(report)});
  }
  for (const CheckResult& check : report.checks) {
    if (check.status != Status::Pass && check.status != Status::Fail) {
      gaps.push_back({check.id, name_of(check.status) + (check.reason ? ": " + *check.reason : ""), check.enable});
      gaps.back().questions = {{check.id, profile_of_check(check.id).question}};
    } else if (cases_not_run(check) > 0 && coverage.cut_short) {
      gaps.push_back({check.id, count_of(cases_not_run(check), "case") + " not run: the budget ran out"});
    } else if (check.reason) {
      gaps.push_back({check.id, "in doubt: " + *check.reason});
    }
    if (check.not_judged > 0)
      gaps.push_back({check.id, count_of(check.not_judged, "case") + " played, but not judged"});
    for (const std::string& text : check.untried) gaps.push_back({check.id, "in part: " + text});
  }
  if (coverage.quick)
    gaps.push_back({"quick depth", "took only a sample of the kill points and of each check's cases", "--depth full"});
  if (coverage.light && !coverage.quick)
    gaps.push_back({"light depth", "took small samples of the other faults and of generated batches", "--depth full"});
  for (const Mask& mask : report.masks) {
    gaps.push_back({mask.name, treatment_of(mask) + (mask.reason.empty() ? "" : ": " + mask.reason)});
  }
  for (const Tolerance& tolerance : report.tolerances.value_or(std::vector<Tolerance>()))
    gaps.push_back({tolerance.name, fmt::format("compared within a relative tolerance of {}", tolerance.relative)});
  for (Remark& spot : remaining_blind_spots(report)) gaps.push_back(std::move(spot));
  return grouped(gaps);
}

std::string untested_count(const Report& report) {
  std::vector<std::string> parts;
  const auto count = [&](std::size_t number, const std::string& before, const char* noun, const char* plural = "") {
    if (number > 0) parts.push_back(before + count_of(number, noun, plural));
  };
  const auto is_partial = [](const CheckResult& check) {
    return check.status != Status::Skipped && (!check.untried.empty() || cases_not_run(check) > 0);
  };
  const Coverage& coverage = report.coverage;
  count(checks_with(report, Status::Skipped).size(), "", "check");
  count(checks_where(report, is_partial).size(), "some cases of ", "check");
  count(coverage.points - std::min(coverage.points, coverage.points_covered), "", "kill point");
  count(report.masks.size() + (report.tolerances ? report.tolerances->size() : 0), "the exact values of ",
        "column or relation", "columns or relations");
  count(std::ranges::count(report.blind_spots, true, &BlindSpot::accepted), "", "accepted blind spot");
  return parts.empty() ? "" : and_list(parts) + ". The report says which, and why.";
}

std::vector<Remark> baseline_changes(const Report& report) {
  std::vector<Remark> changes;
  if (!report.baseline) return changes;
  for (const std::string& id : report.baseline->lost_checks) {
    changes.push_back({id, "ran for the baseline, and no longer does"});
  }
  for (const std::string& clause : report.baseline->loosened)
    changes.push_back({"config", "is looser: " + clause + ". If that is meant, renew the baseline"});
  for (const ComparedFinding& compared : report.baseline->findings) {
    if (compared.standing == Standing::Untried)
      changes.push_back({compared.check, "not tried again: " + compared.note});
    if (compared.standing == Standing::Fixed) changes.push_back({compared.check, "fixed: " + compared.note});
  }
  for (const MovedMetric& moved : report.baseline->moved_metrics) {
    changes.push_back({"metric " + moved.after.name, describe_move(moved)});
  }
  if (!report.baseline->same_batches && !report.reason) {
    changes.push_back({"batches", "differ from the baseline's, so metrics and row counts were not compared"});
  }
  return changes;
}

std::vector<std::string> all_notes(const Report& report) {
  std::vector<std::string> notes = report.notes;
  // One note, such as which columns were masked, is often given by many checks.
  std::vector<Remark> remarks;
  for (const CheckResult& check : report.checks) {
    for (const std::string& note : check.notes) {
      if (std::ranges::count(check.untried, note) == 0) remarks.push_back({check.id, note});
    }
  }
  std::string subject;
  for (const Remark& remark : grouped(remarks)) {
    if (std::exchange(subject, remark.subject) != remark.subject) notes.push_back(subject + ":");
    notes.back() += " " + remark.text;
  }
  if (report.redacted) notes.emplace_back("Cell values and the pipeline's output are redacted.");
  return notes;
}

}  // namespace rerunproof
