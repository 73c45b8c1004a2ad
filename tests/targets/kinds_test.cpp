// Walks the kinds of target, and names what one lacks. The schema's tests and the contract's do the same.
#include <gmock/gmock.h>

#include "engine/targets/parse_target.h"
#include "engine/targets/store_kinds.h"
#include "model/target_kind.h"
#include "stores/store.h"
#include "support/files.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

TEST(TargetKinds, EachHasAStoreMakerAndEachMakerAKind) {
  EXPECT_THAT(store_kinds(), testing::UnorderedElementsAreArray(target_kind_names())) << "see store_kinds.cpp";
}

TEST(TargetKinds, EachIsInTheDocsWithItsExtensions) {
  const std::string page = read_file(SOURCE_DIR "/docs/targets.md");
  for (const TargetKind& kind : all_target_kinds()) {
    std::vector<std::string> words = kind.extensions;
    words.push_back(kind.name);
    for (const std::string& word : words)
      EXPECT_TRUE(page.find("`" + word + "`") != std::string::npos) << "docs/targets.md lacks " << word;
  }
}

TEST(TargetKinds, NoneIsTakenForAnother) {
  for (const TargetKind& kind : all_target_kinds()) {
    const Scratch folder;
    for (const std::string& extension : kind.extensions)
      EXPECT_EQ(parse_target(folder / ("absent" + extension)).kind, kind.name);
    for (const std::string& scheme : kind.schemes) EXPECT_EQ(parse_target(scheme + "://host/db").kind, kind.name);
    for (const auto& [offset, bytes] : kind.signatures) {
      folder.write("file", std::string(offset, ' ').append(bytes));
      EXPECT_EQ(parse_target(folder / "file").kind, kind.name);
    }
    if (kind.marker_folder.empty()) continue;
    folder.write("table/" + kind.marker_folder + "/file", "");
    EXPECT_EQ(parse_target(folder / "table").kind, kind.name);
  }
  EXPECT_EQ(kind_by_signature(""), nullptr);
  EXPECT_EQ(kind_by_signature("DUCK"), nullptr);
}

TEST(TargetKinds, WhatTheMachineMustHaveFollowsFromTheKindAndTheLocation) {
  EXPECT_EQ(demand_for_duckdb({.targets = {{"sqlite", "app.db"}}}), Demand::None);
  EXPECT_EQ(demand_for_duckdb({.targets = {{"files", "out"}}}), Demand::Possible);
  EXPECT_EQ(demand_for_duckdb({.targets = {{"files", "out/*.parquet"}}}), Demand::Certain);
  EXPECT_EQ(demand_for_duckdb({.targets = {{"files", "out"}, {"delta", "lake"}}}), Demand::Certain);
  EXPECT_TRUE(uses_server({.targets = {{"postgres", "dbname=shop"}}}, "postgres"));
  EXPECT_TRUE(uses_server({.sources = {{"marks", "redis"}}}, "redis"));
  EXPECT_TRUE(uses_server({.targets = {{"files", "s3://lake/orders/"}}}, "s3"));
  EXPECT_FALSE(uses_server({.targets = {{"files", "orders/"}}}, "s3"));
}

}  // namespace
}  // namespace rerunproof::test
