#include "scenarios/saved_case.h"

#include <gmock/gmock.h>

#include "model/error.h"
#include "model/text.h"

namespace rerunproof {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

SavedCase every_feature() {
  const Batch generated{
      .id = "g", .input = "in", .files = {{"a.csv", "caf\xE9\n"}, {"b.csv", "é"}}, .at = parse_instant("2026-03-01")};
  const Point point{Stage::Extract, "write", "tmp/x\xFF", 3, "tmp/*", 4};
  return {
      .check = "sequences",
      .finding = "lost-rows:orders",
      .summary = "Rows were lost.",
      .project = {"../..", {"load", "--fast"}, {"sqlite:app.db"}, {"t.c"}},
      .terms = "00",
      .volatiles = {{"t.at", "t.by"}, {"t.by"}},
      .scenario =
          {.batches = {{.id = "s", .input = "s.csv", .sample = "s", .edit = {DamageKind::Cut, 1}}, generated},
           .steps = {{StepKind::Run, 1, Attempt::New, {DamageKind::Stray, 2}},
                     {.kind = StepKind::Retry, .fault = {.kind = FaultKind::IoError, .point = point, .lasting = true}},
                     {.fault = {.kind = FaultKind::PowerCut, .point = point, .loss = PowerLoss::Names}},
                     {.fault = {.kind = FaultKind::Pause, .point = point, .other_batch = 1}},
                     {.fault = {.kind = FaultKind::SourceChange, .point = point, .other_batch = 1}},
                     {.fault = {.kind = FaultKind::Kill, .point = {Stage::Previous, "exit"}}, .stage = Stage::Previous},
                     {.stage = Stage::Rebuild},
                     {.fault = {FaultKind::SideEffects}, .clock_shift = std::chrono::days(7), .time_zone = "UTC"}},
           .reference = {generated},
           .apart = true},
      .like_points = {0, 9, 9, 0, 0, 1, 0, 0}};
}

TEST(SavedCase, ComesBackWhole) { EXPECT_TRUE(case_from_json(to_json(every_feature()), "c.json") == every_feature()); }

TEST(SavedCase, ReadsTheSameWithAByteOrderMarkAndCrLf) {
  const std::string text = "\xEF\xBB\xBF" + replace_all(to_json(every_feature()), "\n", "\r\n");
  EXPECT_TRUE(case_from_json(text, "c.json") == every_feature());
}

TEST(SavedCase, ABadOneIsRefusedWithItsCause) {
  const auto expect_refusal = [](const std::string& from, const std::string& to, const std::string& message) {
    EXPECT_THAT([&] { case_from_json(replace_all(to_json(every_feature()), from, to), "c.json"); },
                ThrowsMessage<UsageError>(HasSubstr(message)));
  };
  expect_refusal("\"case_version\": 2", "\"case_version\": 3", "upgrade");
  expect_refusal("case_version", "schema_version", "not a saved case");
  expect_refusal("\"sequences\"", "sequences", "c.json:3:");
  expect_refusal("\"other_batch\": 1", "\"other_batch\": 2", "not listed");
  expect_refusal("\"eio\"", "\"flood\"", "not one of");
  expect_refusal("b.csv", "../b.csv", "inside its input");
  expect_refusal("\"apart\": true", "\"apart\": " + std::string(100, '['), "nested");
}

}  // namespace
}  // namespace rerunproof
