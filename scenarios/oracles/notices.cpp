#include "scenarios/oracles/notices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <map>
#include <set>

#include "model/text.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/fault_rules.h"

namespace rerunproof {
namespace {

constexpr std::size_t kNoticesShown = 5;
constexpr std::size_t kShortestGeneratedId = 8;

// How much of a notice is left out when it is looked for.
enum class Blur { Nothing, File, Times, Numbers };

bool is_calendar_word(const std::string& word) {
  static const std::vector<std::string> words =
      split("Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec AM PM", ' ');
  return std::ranges::count(words, word) > 0;
}

std::string blurred(const Notice& notice, Blur blur) {
  const std::string& text = notice.text;
  std::string form = (blur == Blur::Nothing ? notice.file : notice.place) + '\n';
  if (blur < Blur::Times) return form + text;
  const auto is_letter = [&](std::size_t at) { return std::isalnum(static_cast<unsigned char>(text[at])) != 0; };
  const auto joins = [&](std::size_t at) {
    return at < text.size() && std::string_view(":-./").find(text[at]) != std::string::npos;
  };
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = start + 1;
    while (is_letter(start) && end < text.size() && is_letter(end)) ++end;
    const std::string word = text.substr(start, end - start);
    const bool has_digit = word.find_first_of("0123456789") != std::string::npos;
    const bool may_vary = word.size() >= kShortestGeneratedId || joins(start - 1) || joins(end);
    form += is_calendar_word(word) || (has_digit && (may_vary || blur == Blur::Numbers)) ? "#" : word;
  }
  return form;
}

Notices notices_beyond(const Notices& all, const Notices& some) {
  Notices rest;
  std::set_difference(all.begin(), all.end(), some.begin(), some.end(), std::back_inserter(rest));
  return rest;
}

struct Sighting {
  Cause cause;
  std::string what;  // To follow "a notice".
  bool is_forbidden;
};

void add_sighting(Judgement& judgement, const Sighting& sighting, const Notices& notices, FaultKind fault,
                  const Oracle& oracle) {
  if (notices.empty()) return;
  const std::string& place = notices.front().place;
  if (!are_notices_comparable(oracle)) {
    judgement.remarks.emplace_back("Notices were not compared, since two clean runs send different ones.");
  } else if (sighting.is_forbidden) {
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < std::min(notices.size(), kNoticesShown); ++i)
      lines.push_back(notices[i].text == notices[i].file ? notices[i].file : notices[i].file + ": " + notices[i].text);
    judgement.violations.push_back(
        {.rule = recovery_rule(fault),
         .cause = sighting.cause,
         .summary = fmt::format("After {} a notice in {} {}", describe(fault), place, sighting.what),
         .detail = join(lines, "\n")});
  } else {
    judgement.remarks.push_back(fmt::format("After a fault a notice in {} {}. {}", place, sighting.what,
                                            oracle.config().promises.notices
                                                ? "The promise about notices allows that."
                                                : "`promises: {notices: exactly-once}` would make that a finding."));
  }
}

bool promises_other_than(Delivery allowing, const Oracle& oracle) {
  return oracle.config().promises.notices.value_or(allowing) != allowing;
}

}  // namespace

NoticeDifference compare_notices(const Notices& due, const Notices& sent) {
  NoticeDifference difference{.lost = notices_beyond(due, sent)};
  Notices extra = notices_beyond(sent, due);
  for (const Blur blur : {Blur::Nothing, Blur::File, Blur::Times, Blur::Numbers}) {
    if (extra.empty()) break;
    std::set<std::string> known;
    for (const Notice& notice : due) known.insert(blurred(notice, blur));
    std::multimap<std::string, Notice> missing;
    for (const Notice& notice : difference.lost) missing.emplace(blurred(notice, blur), notice);
    std::erase_if(extra, [&](const Notice& notice) {
      const std::string form = blurred(notice, blur);
      if (!known.contains(form)) return false;
      if (!missing.extract(form)) difference.repeated.push_back(notice);
      return true;
    });
    difference.lost.clear();
    for (const auto& [form, notice] : missing) difference.lost.push_back(notice);
  }
  return difference;
}

bool are_notices_comparable(const Oracle& oracle) {
  const NoticesPtr again = oracle.history_of(oracle.second_clean_run())->results.back().sent;
  const NoticeDifference noise = compare_notices(*oracle.clean_run().results.back().sent, *again);
  return noise.lost.empty() && noise.repeated.empty();
}

Judgement judge_notices(const Notices& due, const Notices& sent, FaultKind fault, const Oracle& oracle) {
  Judgement judgement;
  if (&due == &sent) return judgement;
  const NoticeDifference difference = compare_notices(due, sent);
  add_sighting(
      judgement,
      {Cause::NoticeLost, "was never sent, even by the retry", promises_other_than(Delivery::AtMostOnce, oracle)},
      difference.lost, fault, oracle);
  add_sighting(judgement,
               {Cause::NoticeSentTwice, "was sent twice", promises_other_than(Delivery::AtLeastOnce, oracle)},
               difference.repeated, fault, oracle);
  return judgement;
}

Judgement judge_early_notices(FaultKind fault, const StepResult& result, const Oracle& oracle) {
  Judgement judgement;
  if (result.sent == result.sent_before || seen_after(result, oracle) != Seen::Before ||
      lasting_differences(*result.before, *result.unfaulted, oracle).empty()) {
    return judgement;
  }
  const Notices due = notices_beyond(*result.sent_unfaulted, *result.sent_before);
  Notices to_come = compare_notices(due, notices_beyond(*result.sent, *result.sent_before)).lost;
  std::sort(to_come.begin(), to_come.end());
  // Sending first is the usual way to send at least once. The publisher contract allows it in no case.
  const bool is_forbidden =
      promises_other_than(Delivery::AtLeastOnce, oracle) || oracle.config().promises.commits_before_notice;
  add_sighting(judgement, {Cause::NoticeSentEarly, "had been sent before the commit", is_forbidden},
               notices_beyond(due, to_come), fault, oracle);
  return judgement;
}

}  // namespace rerunproof
