#include "scenarios/oracles/notices.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "model/text.h"

namespace rerunproof {
namespace {

// Each is "file|text". Gives "-text" for a lost notice and "+text" for a repeated one.
std::string notice_changes(const std::vector<std::string>& due, const std::vector<std::string>& sent) {
  const auto parsed = [](const std::vector<std::string>& lines) {
    Notices notices;
    for (const std::string& line : lines) notices.push_back({"out", split(line, '|')[0], split(line, '|')[1]});
    std::sort(notices.begin(), notices.end());
    return notices;
  };
  const NoticeDifference difference = compare_notices(parsed(due), parsed(sent));
  std::string changes;
  for (const Notice& notice : difference.lost) changes += "-" + notice.text;
  for (const Notice& notice : difference.repeated) changes += "+" + notice.text;
  return changes;
}

TEST(Notices, ARepeatDoesNotMakeUpForALoss) {
  EXPECT_EQ(notice_changes({"a|receipt 1", "a|receipt 2"}, {"a|receipt 1", "a|receipt 1"}), "-receipt 2+receipt 1");
  EXPECT_EQ(notice_changes({"a|10:00:01 receipt 1", "a|10:00:02 receipt 2"},
                           {"a|11:30:00 receipt 1", "a|11:30:09 receipt 1"}),
            "-10:00:02 receipt 2+11:30:09 receipt 1");
}

TEST(Notices, AreFoundUnderOtherNamesTimesAndIds) {
  EXPECT_EQ(notice_changes({"x1|done"}, {"y2|done"}), "");
  EXPECT_EQ(notice_changes({"x1|done"}, {"y2|done", "z3|done"}), "+done");
  EXPECT_EQ(notice_changes({"a|Mon Mar 2 10:00:00 run 3fa85f64 done"}, {"a|Tue Apr 7 09:12:44 run 0b1c2d3e done"}), "");
  EXPECT_EQ(notice_changes({"a|loaded 3 rows"}, {"a|loaded 3 rows", "a|loaded 0 rows"}), "+loaded 0 rows");
}

TEST(Notices, ALineOfAnotherKindIsNeitherARepeatNorAStandIn) {
  EXPECT_EQ(notice_changes({"a|done"}, {"a|disk full", "a|done"}), "");
  EXPECT_EQ(notice_changes({"a|done"}, {"a|disk full"}), "-done");
}

}  // namespace
}  // namespace rerunproof
