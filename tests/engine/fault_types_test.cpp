#include <gmock/gmock.h>

#include "model/fault_type.h"
#include "scenarios/check.h"
#include "scenarios/narration.h"

namespace rerunproof::test {
namespace {

TEST(FaultTypes, EachHasANameOfItsOwnACheckAPointAndASentence) {
  std::set<std::string> names;
  for (std::size_t index = 1; index < fault_types().size(); ++index) {
    const FaultType& type = *fault_types()[index];
    SCOPED_TRACE(type.name);
    EXPECT_TRUE(names.insert(type.name).second);
    EXPECT_THAT(check_ids(), testing::Contains(type.check));
    EXPECT_TRUE(
        type.can_strike({.effect = Effect::Write, .by_first_process = false, .wire = {Moment::Before, true, true}}) ||
        type.can_strike({.effect = Effect::Output, .by_first_process = false}));

    const History history{
        {.batches = {{"a"}}, .steps = {{.fault = {.kind = static_cast<FaultKind>(index), .point = {.call = "write"}}}}},
        {{}}};
    EXPECT_THAT(narrate(history), testing::ElementsAre(testing::MatchesRegex("Run batch a, and [^{}]+")));
  }
  EXPECT_EQ(names.size(), static_cast<std::size_t>(FaultKind::SourceChange));
}

}  // namespace
}  // namespace rerunproof::test
