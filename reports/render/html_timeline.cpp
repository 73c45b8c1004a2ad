#include <algorithm>
#include <array>
#include <span>

#include "model/text.h"
#include "reports/names.h"
#include "reports/render/html.h"

namespace rerunproof {
namespace {

// However many stretches there are, the page draws only as many segments as a phone can show.
constexpr std::size_t kMostSegments = 80;
constexpr std::size_t kMostListed = 30;

// In the order of the enums. The script takes these words from the legend.
constexpr std::array kSeenWords = {"not tested", "the state before", "the state after", "part of the batch",
                                   "an unreadable target"};
constexpr std::array kRetryWords = {"not tested", "healed", "wrong rows", "stuck"};

const char* words_for(Seen seen) { return kSeenWords.at(static_cast<std::size_t>(seen)); }
const char* words_for(Healing retry) { return kRetryWords.at(static_cast<std::size_t>(retry)); }

// What a segment shows when it stands for several stretches: a problem before a gap, and a gap before a sound result.
int alarm_of(Seen seen) { return seen >= Seen::Partial ? static_cast<int>(seen) : seen == Seen::Untested ? 1 : 0; }
int alarm_of(Healing retry) {
  return retry >= Healing::Wrong ? static_cast<int>(retry) : retry == Healing::Untested ? 1 : 0;
}
bool is_problem(const Stretch& stretch) { return alarm_of(stretch.seen) > 1 || alarm_of(stretch.retry) > 1; }

std::vector<Stretch> with_gaps(const Timeline& timeline) {
  std::vector<Stretch> all;
  std::uint64_t next = 1;
  for (const Stretch& stretch : timeline.stretches) {
    if (next < stretch.first) all.push_back({next, stretch.first - 1});
    all.push_back(stretch);
    next = stretch.last + 1;
  }
  if (next <= timeline.points) all.push_back({next, timeline.points});
  return all;
}

Markup segments_markup(std::span<const Stretch> stretches) {
  const std::size_t each = (stretches.size() + kMostSegments - 1) / kMostSegments;
  Markup segments;
  for (std::size_t from = 0; from < stretches.size(); from += each) {
    const auto group = stretches.subspan(from, std::min(each, stretches.size() - from));
    const Seen seen = std::ranges::max_element(group, {}, [](const Stretch& one) { return alarm_of(one.seen); })->seen;
    const Healing retry =
        std::ranges::max_element(group, {}, [](const Stretch& one) { return alarm_of(one.retry); })->retry;
    segments += markup(
        R"(<div class="segment" style="flex-grow:{}" data-from="{}" data-to="{}"><i class="{}"></i><i class="{}"></i></div>)",
        group.back().last - group.front().first + 1, from, from + group.size(), name_of(seen), name_of(retry));
  }
  return segments;
}

// The numbers of the findings that a kill in this stretch leads to.
std::string findings_at(const std::vector<Flaw>& flaws, const std::string& run, const Stretch& stretch) {
  std::vector<std::string> numbers;
  if (!is_problem(stretch)) return "";
  for (const Flaw& flaw : flaws) {
    for (const ShownFinding& shown : flaw) {
      const std::vector<PointRange>& ranges = shown.finding.ranges;
      const auto past = std::upper_bound(ranges.begin(), ranges.end(), PointRange{run, stretch.last, UINT64_MAX});
      if (past != ranges.begin() && past[-1].run == run && past[-1].last >= stretch.first)
        numbers.push_back(std::to_string(shown.number));
    }
  }
  return join(numbers, " ");
}

// For the script: a line a stretch, with tabs between the fields. Escaped text holds neither.
Markup data_markup(const std::vector<Stretch>& stretches, const std::string& run, const std::vector<Flaw>& flaws) {
  Markup lines;
  for (const Stretch& stretch : stretches) {
    lines +=
        markup("{}\t{}\t{}\t{}\t{}\t{}\t{}", stretch.first, stretch.last, name_of(stretch.seen), name_of(stretch.retry),
               stretch.first_operation, stretch.last_operation, findings_at(flaws, run, stretch));
    for (const auto& [relation, count] : stretch.rows) lines += markup("\tkilled\t{}\t{}", relation, count);
    for (const auto& [relation, count] : stretch.retried_rows) lines += markup("\tretried\t{}\t{}", relation, count);
    lines.html += '\n';
  }
  return lines;
}

std::string points_of(const Stretch& stretch) {
  return with_commas(stretch.first) + (stretch.first == stretch.last ? "" : "–" + with_commas(stretch.last));
}

std::string counts_of(const std::map<std::string, std::uint64_t>& rows) {
  std::vector<std::string> counts;
  for (const auto& [relation, count] : rows) counts.push_back(relation + " " + with_commas(count));
  return join(counts, ", ");
}

// For print, and for a browser without scripts. If not all fit, the problems come first.
Markup list_markup(const std::vector<Stretch>& stretches, const std::string& expected) {
  std::vector<const Stretch*> listed;
  for (const Stretch& stretch : stretches) listed.push_back(&stretch);
  std::stable_partition(listed.begin(), listed.end(), [](const Stretch* stretch) { return is_problem(*stretch); });
  listed.resize(std::min(listed.size(), kMostListed));
  std::ranges::sort(listed);
  DiffTable table{{"Points", "First operation", "Reader saw", "Rows after the kill", "Retry", "Rows after the retry"}};
  for (const Stretch* stretch : listed) {
    const std::string retried = stretch->retry == Healing::Healed ? expected : counts_of(stretch->retried_rows);
    table.lines.push_back({.values = {{points_of(*stretch)},
                                      {stretch->first_operation},
                                      {words_for(stretch->seen)},
                                      {counts_of(stretch->rows)},
                                      {words_for(stretch->retry)},
                                      {retried}}});
  }
  const std::string share =
      listed.size() < stretches.size()
          ? fmt::format(" ({} of {})", listed.size(), count_of(stretches.size(), "stretch", "stretches"))
          : "";
  return markup(R"(<details class="aside listing"><summary>As a table{}</summary>{}{}</details>)", share,
                markup_if(R"(<p class="quiet">Expected rows: {}.</p>)", expected), table_markup("Stretches", table));
}

Markup timeline_markup(const Timeline& timeline, const std::vector<Flaw>& flaws) {
  const std::vector<Stretch> stretches = with_gaps(timeline);
  if (stretches.empty()) return {};
  const std::string batch = timeline.batch.empty() ? "" : "batch " + timeline.batch + " · ";
  // A replay should change nothing, so its own result may be the damage.
  const auto right =
      std::ranges::find(stretches, timeline.run == kReplayTimeline ? Seen::Before : Seen::After, &Stretch::seen);
  return markup(R"(<div class="card timeline" data-expected="{7}">
<header><h3>{0}</h3><span class="quiet">{1}{2}</span><span class="controls scripted"><button data-key="ArrowLeft" aria-label="Previous stretch">←</button><button data-key="ArrowRight" aria-label="Next stretch">→</button><button data-key="n">Next problem</button></span></header>
<div class="bands"><div class="labels"><span>Reader saw</span><span>Retry</span></div>
<div class="track" tabindex="0" role="slider" aria-label="Kill points of the {0}" aria-valuemin="1" aria-valuemax="{3}" aria-valuenow="1">{4}</div></div>
<div class="selection scripted"></div>
{5}
<div class="stretches" hidden>{6}</div>
</div>
)",
                timeline.run, batch, count_of(timeline.points, "point"), stretches.size(), segments_markup(stretches),
                list_markup(stretches, right == stretches.end() ? "" : counts_of(right->rows)),
                data_markup(stretches, timeline.run, flaws), right - stretches.begin());
}

template <typename Enum>
Markup legend_markup(const char* title, std::initializer_list<Enum> values) {
  Markup keys = markup("<b>{}</b>", title);
  for (const Enum value : values)
    keys += markup(R"(<span><i class="{}"></i>{}</span>)", name_of(value), words_for(value));
  return markup("<p>{}</p>", keys);
}

}  // namespace

Markup timelines_markup(const Document& document) {
  Markup timelines;
  for (const Timeline& timeline : document.report.timelines) timelines += timeline_markup(timeline, document.flaws);
  if (timelines.empty()) return {};
  return markup(
      R"(<p class="lead">Each run from start to exit, killed just before every operation that changes something.<span class="scripted"> Select a stretch, or use the arrow keys.</span></p>
<div class="legend">{}{}</div>
{})",
      legend_markup("Reader saw", {Seen::Before, Seen::After, Seen::Partial, Seen::Unreadable}),
      legend_markup("Retry", {Healing::Healed, Healing::Wrong, Healing::Stuck, Healing::Untested}), timelines);
}

}  // namespace rerunproof
