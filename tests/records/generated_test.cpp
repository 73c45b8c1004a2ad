#include "scenarios/generated.h"

#include <gmock/gmock.h>
#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>

#include <set>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/answer/answer.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"
#include "scenarios/records/learn/markers.h"

namespace rerunproof::records {
namespace {
using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::MatchesRegex;
using testing::Not;
using testing::ThrowsMessage;

// Samples, and a pipeline that takes every batch without `poison` in it.
class Project : public Oracle {
 public:
  explicit Project(RecordsSpec records) { settings.records = std::move(records); }

  void add(const std::string& id, const std::string& input, Files files) {
    settings.batches.push_back({id, input});
    files_[id] = std::move(files);
    clean_ = *clean(sample_batches(settings));
  }

  const Config& config() const override { return settings; }
  void scan(const State&, const std::string&, const RowVisitor&) const override {}
  Files sample_files(const std::string& id, std::uint64_t) const override { return files_.at(id); }
  const History& clean_run() const override { return clean_; }

  std::shared_ptr<const History> history_of(const Scenario& scenario) const override {
    History history{scenario};
    for (const Step& step : scenario.steps) {
      const Files& files = scenario.batches[step.batch].files;
      const bool poisoned =
          std::ranges::any_of(files, [&](const auto& file) { return file.second.find(poison) != std::string::npos; });
      const State state{.relations = {{"orders", {.rows = history.results.size() + 1}}}};
      const StatePtr before = history.results.empty() ? std::make_shared<State>() : history.last_state();
      history.results.push_back({.exit = {.succeeded = !poisoned},
                                 .before = before,
                                 .after = poisoned ? before : std::make_shared<State>(state)});
    }
    return std::make_shared<History>(history);
  }

  Config settings;
  std::string poison = "\x01";

 private:
  std::map<std::string, Files> files_;
  History clean_;
};

Project orders(std::vector<std::string> nullable = {"coupon"}) {
  Project project({.key = {"id"}, .version = "updated", .nullable = std::move(nullable)});
  const std::string header = "\xEF\xBB\xBFid;name;day;price;coupon;updated\r\n";
  project.add("2026-03-01", "in/2026-03-01.csv",
              {{"", header + "A-01;Ann Lee;01.03.2026;12,50;VIP;2026-03-01T08:00:07Z\r\n"
                             "A-02;Bo;01.03.2026;3,00;\\N;2026-03-01T09:00:00Z\r\n"}});
  project.add("2026-03-02", "in/2026-03-02.csv",
              {{"", header + "A-03;Cy;02.03.2026;7,25;\\N;2026-03-02T10:00:00Z\r\n"
                             "A-01;Ann Lee;01.03.2026;11,50;VIP;2026-03-02T11:00:00Z\r\n"}});
  return project;
}

rc::Shrinkable<GeneratedBatches> draw_case(const Project& project, std::uint64_t seed, int size = rc::kNominalSize) {
  return generated_batches(project).value()(rc::Random(seed), size);
}

std::vector<std::vector<RecordValue>> all_records(const Project& project, const std::vector<Batch>& batches) {
  const Samples samples = read_samples(project);
  std::vector<std::vector<RecordValue>> all;
  for (const Batch& batch : batches) {
    for (const std::vector<RecordValue>& values : records_in(batch, samples, project)) all.push_back(values);
  }
  return all;
}

Duration greatest_lateness(const Project& project, const std::vector<Batch>& batches) {
  std::vector<Batch> earlier = sample_batches(project.config());
  Duration greatest{0};
  for (const Batch& batch : batches) {
    greatest = std::max(greatest, lateness(project, batch, earlier).value());
    earlier.push_back(batch);
  }
  return greatest;
}

TEST(Generated, TheFirstCaseHoldsEveryShapeOnAnySeed) {
  const Project project = orders({"coupon", "id"});
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const GeneratedBatches generated = draw_case(project, seed).value();
    for (const char* shape : {"update to an old key", "older version after a newer one", "key twice in a batch",
                              "version tied across batches", "versions one unit apart", "value going to NULL",
                              "value back from NULL", "NULL in a key", "event an hour late", "event a day late",
                              "event a month late", "empty batch", "non-ASCII text"}) {
      EXPECT_THAT(generated.shapes, Contains(Key(shape))) << seed;
    }
    EXPECT_EQ(generated.batches, draw_case(project, seed).value().batches);
  }
}

TEST(Generated, KeepsSpellingsAndIsNeverAmbiguous) {
  const Project project = orders();
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const std::vector<Batch> batches = draw_case(project, seed, static_cast<int>(seed * 11)).value().batches;
    for (const Batch& batch : batches) {
      EXPECT_EQ(batch.input, "in/" + batch.id + ".csv");
      EXPECT_GT(batch.id, "2026-03-02");
      EXPECT_THAT(batch.files.at(""),
                  MatchesRegex("\xEF\xBB\xBFid;name;day;price;coupon;updated\r\n"
                               "(A-[0-9]{2};[^;]+;[0-9]{2}\\.0[34]\\.2026;[0-9]+,[0-9]{2};(VIP|\\\\N);"
                               "2026-0[34]-[0-9]{2}T[0-9:]{8}Z\r\n)*"));
    }
    std::set<std::string> versions;
    std::map<std::string, std::string> days;
    for (const std::vector<RecordValue>& values : all_records(project, after_samples(project.config(), batches))) {
      EXPECT_TRUE(versions.insert(values[0].text + values[5].text).second);
      EXPECT_EQ(days.try_emplace(values[0].text, values[2].text).first->second, values[2].text);
    }
  }
}

TEST(Generated, StaysWithinThePromisedLatenessAndReachesIt) {
  Project project = orders();
  project.settings.promises.max_lateness = 3h;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_EQ(greatest_lateness(project, draw_case(project, seed).value().batches), 3h - 1s);
  }
  const std::vector<Batch> pair = barely_late_pair(project).value();
  EXPECT_EQ(lateness(project, pair[0], {pair[1]}), 3h - 1s);

  project.settings.promises = {.on_late = OnLate::Reject};
  const GeneratedBatches generated = draw_case(project, 1).value();
  EXPECT_EQ(greatest_lateness(project, generated.batches), 0s);
  EXPECT_THAT(generated.shapes, Not(Contains(Key("version tied across batches"))));
  EXPECT_THAT(generated.shapes, Contains(Key("key twice in a batch")));
}

TEST(Generated, ShrinksToTheRecordsThatMatter) {
  rc::Shrinkable<GeneratedBatches> current = draw_case(orders(), 3);
  for (auto smaller = current.shrinks(); const auto candidate = smaller.next();) {
    if (!candidate->value().shapes.contains("value going to NULL")) continue;
    current = *candidate;
    smaller = current.shrinks();
  }
  EXPECT_LE(all_records(orders(), current.value().batches).size(), 3U);
}

TEST(Generated, OnTimeHasTheSameRecordsAndNoneLate) {
  const Project project = orders();
  const Profile profile = *profile_of(project);
  std::uint64_t turn = 0;
  const DraftSeries draft =
      compose_draft(profile, all_features(), 100, [&](std::uint64_t bound) { return (turn += 7919) % bound; });
  const std::vector<Batch> tame = batches_of(profile, on_time(profile, draft));
  EXPECT_THAT(all_records(project, tame),
              testing::UnorderedElementsAreArray(all_records(project, batches_of(profile, draft))));
  EXPECT_EQ(greatest_lateness(project, tame), 0s);
}

TEST(Generated, SamplesAreLearntOnceButNeverTakenForOthers) {
  const std::shared_ptr<const Profile> first = profile_of(orders());
  EXPECT_EQ(profile_of(orders()), first);
  EXPECT_EQ(first->sample_keys.size(), 3U);
  EXPECT_TRUE(first->keys_return);
  EXPECT_TRUE(first->columns[4].nullable);
  EXPECT_FALSE(profile_of(orders({}))->columns[4].nullable);

  Project promising = orders({});
  promising.settings.promises.max_lateness = 2h;
  EXPECT_EQ(profile_of(promising)->allowed_lateness(), 2h - 1s);

  for (const std::string id : {"7", "8"}) {
    Project project({.key = {"id"}});
    project.add("b1", "b1.csv", {{"", "id\n" + id + "\n"}});
    EXPECT_EQ(profile_of(project)->columns[0].highest.text, id);
  }
}

TEST(Generated, AWholePartitionStaysWhole) {
  Project project({.key = {"id"}, .partition = "day"});
  project.add("2026-03-01", "in/2026-03-01.jsonl",
              {{"", "{\"id\":1,\"day\":\"01/03/2026\"}\n{\"id\":2,\"day\":\"01/03/2026\"}\n"}});
  std::set<std::string> keys{"1", "2"};
  for (const Batch& batch : draw_case(project, 1).value().batches) {
    for (const std::vector<RecordValue>& values : all_records(project, {batch})) {
      EXPECT_EQ(values[1].text, batch.id.substr(8) + "/" + batch.id.substr(5, 2) + "/2026");
      EXPECT_TRUE(keys.insert(values[0].text).second);
    }
  }
  EXPECT_GT(keys.size(), 5U);
}

TEST(Generated, ASpreadsheetsTotalAndHeadingsDoNotHideAWholePartition) {
  Project project({.key = {"order_id"}, .partition = "day"});
  project.add("2026-03-01", "a.csv", {{"", "Order Id,Day,Amount\n,,EUR\n1,2026-03-01,5\n2,2026-03-01,7\nTotal,,12\n"}});
  const Profile profile = *profile_of(project);
  EXPECT_TRUE(profile.whole_partitions);
  EXPECT_EQ(write_table(profile.samples.parts.at("")) + "3,2026-03-02,7\n",
            batch_of(profile, ordinary_batch(profile, 1, 1)).files.at(""));
}

TEST(Generated, CountersGoOnAndColumnsOfTheLoadingFollowTheBatch) {
  Project project({.key = {"id"}, .version = "rev"});
  const std::string header = "id,rev,qty,batch_id,ingested_at\n";
  project.add("b1", "b1.csv", {{"", header + "1,v8,5,b1,2026-03-01 06:00\n"}});
  project.add("b2", "b2.csv", {{"", header + "1,v9,6,b2,2026-03-02 06:00\n2,v1,7,b2,2026-03-02 06:00\n"}});
  const GeneratedBatches generated = draw_case(project, 1).value();
  EXPECT_THAT(generated.shapes, Contains(Key("older version after a newer one")));
  for (const Batch& batch : generated.batches) {
    for (const std::vector<RecordValue>& values : all_records(project, {batch})) {
      EXPECT_GT(std::stoi(values[1].text.substr(1)), 9);
      EXPECT_EQ(values[3].text, batch.id);
      EXPECT_EQ(values[4].text, "2026-03-0" + batch.id.substr(1) + " 06:00");
    }
  }
}

TEST(Generated, LeavesOutWhatThePipelineRefusesOnTime) {
  Project project = orders();
  project.poison = "東京";
  EXPECT_THAT(source_for(project).notes, ElementsAre(HasSubstr("non-ASCII text")));
  EXPECT_THAT(draw_case(project, 1).value().shapes, Not(Contains(Key("non-ASCII text"))));
  project.poison = "A-";
  EXPECT_FALSE(generated_batches(project));
}

TEST(Generated, AFolderKeepsItsOtherFilesAndGetsATrueManifest) {
  Project project({.key = {"id"}});
  project.settings.manifest = "manifest.json";
  for (const std::string id : {"load-1", "load-2"}) {
    project.add(id, "in/" + id,
                {{"orders-0.csv", "id\n" + id.substr(5) + "\n"},
                 {"lines.csv", "id,item\n1," + id + "\n1,b\n"},
                 {"rates.csv", "currency,rate\nEUR,1\n"},
                 {"_SUCCESS", ""},
                 {"manifest.json",
                  R"({"batch": "load-2", "version": 1, "files": [{"path": "orders-0.csv", "bytes": 5, "rows": 1,
                                       "md5": "32b03f9245f83143499c9adb83d6a2e0"}]})"}});
  }
  const Batch batch = empty_batch(project).value();
  EXPECT_EQ(batch.input, "in/load-3");
  EXPECT_EQ(batch.files.at("orders-0.csv"), "id\n");
  EXPECT_EQ(batch.files.at("lines.csv"), "id,item\n");
  EXPECT_EQ(batch.files.at("rates.csv"), "currency,rate\nEUR,1\n");
  EXPECT_EQ(batch.files.at("_SUCCESS"), "");
  std::string manifest = batch.files.at("manifest.json");
  std::erase_if(manifest, [](char letter) { return letter == ' ' || letter == '\n'; });
  EXPECT_EQ(manifest, R"({"batch":"load-3","version":1,"files":[{"path":"orders-0.csv","bytes":3,"rows":0,)"
                      R"("md5":"49f96038f20aa062772267b640a18d79"}]})");
}

// The delete holds no more than its key and version, and account 1 moves.
Project change_feed() {
  Project project({.key = {"id"}, .version = "at", .partition = "region", .nullable = {"at"}, .tie_breakers = {"lsn"}});
  const std::string header = "id,op,at,lsn,region,cents\n";
  project.add("2026-03-01", "1.csv",
              {{"", header + "1,c,2026-03-01T08:00:01Z,11,north,5\n2,c,2026-03-01T09:00:00Z,12,south,6\n3,c,2026-03-"
                             "01T10:00:00Z,13,west,7\n"}});
  project.add("2026-03-02", "2.csv",
              {{"", header + "1,u,2026-03-02T08:00:00Z,14,west,8\n2,d,2026-03-02T09:00:00Z,15,,\n"}});
  return project;
}

TEST(Generated, AChangeFeedGetsEveryShapeAndOneRightAnswer) {
  const Project project = change_feed();
  const std::shared_ptr<const Profile> profile = profile_of(project);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const GeneratedBatches generated = draw_case(project, seed).value();
    for (const char* shape : {"delete", "delete before an older change", "key back after its delete",
                              "NULL for a version", "two changes at one instant", "key moving to another partition"}) {
      EXPECT_THAT(generated.shapes, Contains(Key(shape))) << seed;
    }
    Answer answer(*profile);
    for (const Batch& batch : after_samples(project.config(), generated.batches)) answer.add(batch, project);
    for (const auto& entry : answer.keys()) {
      const KeyAnswer& key = entry.second;
      ASSERT_EQ(key.newest.size(), 1U);
      for (const SentRecord& record : key.sent) {
        EXPECT_LE(record.version[1], key.winner().version[1]) << "the log position agrees with the time";
        EXPECT_EQ(record.is_delete, (*record.values)[5].is_null());
      }
    }
  }
}

TEST(Generated, InOrderOfArrivalNothingIsLateOrOutOfOrder) {
  Project project = orders();
  project.settings.promises.order = BatchOrder::Arrival;
  const GeneratedBatches generated = draw_case(project, 1).value();
  EXPECT_THAT(generated.shapes, Contains(Key("update to an old key")));
  EXPECT_TRUE(std::ranges::is_sorted(all_records(project, generated.batches), {},
                                     [](const auto& values) { return values[5].text; }));
}

TEST(Generated, InOrderOfArrivalARecordIsAsLateAsPromisedButNeverOlderThanItsKey) {
  Project project = orders();
  project.settings.promises = {.max_lateness = 3h, .order = BatchOrder::Arrival};
  const GeneratedBatches generated = draw_case(project, 1).value();
  EXPECT_EQ(greatest_lateness(project, generated.batches), 3h - 1s);
  EXPECT_THAT(generated.shapes, Not(Contains(Key("older version after a newer one"))));
}

TEST(Generated, WithNoVersionTheHistoryInAFirstSampleIsNotSentLateAndEachEdgeOfADayIsReached) {
  Project project({.key = {"id"}});
  project.settings.promises.order = BatchOrder::Arrival;
  project.add("2026-03-01", "1.csv",
              {{"", "id,seen\n1,2026-02-27 10:14:01\n2,2026-02-28 23:30:00\n3,2026-03-01 13:20:00\n"}});
  project.add("2026-03-02", "2.csv", {{"", "id,seen\n4,2026-03-02 08:41:00\n5,2026-03-02 19:36:00\n"}});
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const std::vector<Batch> batches = draw_case(project, seed).value().batches;
    for (const Batch& batch : batches) {
      for (const auto& values : all_records(project, {batch}))
        EXPECT_THAT(values[1].text, testing::StartsWith(batch.id));
    }
    EXPECT_THAT(batches.back().files.at(""), testing::AllOf(HasSubstr(" 00:00:00"), HasSubstr(" 23:59:59")));
    EXPECT_GT(batches.back().id, "2026-04") << "no gap of a month";
  }
}

TEST(Generated, AWholeBatchCarriesOnTheLiveRecords) {
  Project project({.key = {"id"}, .whole = true});
  project.add("2026-03-01", "1.csv", {{"", "id,plan,day\n1,free,2026-03-01\n2,team,2026-03-01\n"}});
  project.add("2026-03-02", "2.csv", {{"", "id,plan,day\n2,team,2026-03-02\n3,free,2026-03-02\n"}});
  const std::shared_ptr<const Profile> profile = profile_of(project);
  DraftSeries draft{ordinary_batch(*profile, 1, 1), ordinary_batch(*profile, 2, 1)};
  draft[1].records[0].subject = {.origin = Subject::Origin::Sampled};
  draft[1].records[0].change = DraftRecord::Change::Delete;
  const std::vector<Batch> batches = batches_of(*profile, draft);
  EXPECT_EQ(batches[0].files.at(""), "id,plan,day\n2,team,2026-03-03\n3,free,2026-03-03\n4,free,2026-03-03\n");
  EXPECT_EQ(batches[1].files.at(""), "id,plan,day\n3,free,2026-03-04\n4,free,2026-03-04\n");
}

TEST(Generated, ALargeBatchHasTiesAcrossRoundNumbers) {
  const Source source = source_for(orders());
  const DraftBatch large = large_batch(source, kPastThousand);
  ASSERT_EQ(large.records.size(), 1031U);
  for (const std::size_t chunk : {50U, 100U, 250U, 500U, 1000U, 1024U})
    EXPECT_EQ(large.records[chunk - 1].version, large.records[chunk].version) << chunk;
  const DraftSeries cut = cut_in_two(*source.profile, large).value();
  EXPECT_EQ(admissible(*source.profile, cut), cut);
  EXPECT_EQ(cut[1].records.size(), 31U);
}

TEST(Generated, TheNightsAreThoseOfTheNextChangesOfTheClocks) {
  const auto nights_of = [](const std::string& zone) {
    Project project({.key = {"id"}});
    for (const std::string hour : {"5", "6"})
      project.add("2026-06-10T0" + hour + ":00" + zone, hour + ".csv", {{"", "id\n" + hour + "\n"}});
    const Source source = source_for(project);
    std::vector<std::string> firsts;
    for (const ClockNight& night : clock_nights(source, false))
      firsts.push_back(batches_of(*source.profile, night.draft).front().id);
    return firsts;
  };
  EXPECT_THAT(nights_of("Z"),
              ElementsAre("2026-11-01T05:00Z", "2026-10-25T00:00Z", "2027-03-14T06:00Z", "2027-03-28T00:00Z"));
  EXPECT_THAT(nights_of(""), ElementsAre("2026-11-01T05:00", "2026-10-25T00:00"));
}

TEST(Answer, LeavesOpenWhatTheSamplesDoNotOrder) {
  Project project({.key = {"id"}, .version = "v", .nullable = {"v"}, .deleted = {{"gone", "true"}}});
  project.add("b1", "b1.csv", {{"", "id,v,gone\na,2,0\nb,2,0\nc,,0\nd,2,0\nA,1,0\n"}});
  project.add("b2", "b2.csv", {{"", "id,v,gone\na,1,1\nb,2,1\nc,1,1\nd,,1\n"}});
  const std::shared_ptr<const Profile> profile = profile_of(project);
  Answer answer(*profile);
  answer.add_published(project.clean_run(), 1, project);
  std::vector<KeyAnswer::Fate> fates;
  for (const auto& entry : answer.keys()) fates.push_back(entry.second.fate);
  using enum KeyAnswer::Fate;
  EXPECT_THAT(fates, ElementsAre(Live, Live, Either, Gone, Either));
}

TEST(Markers, OnlyCommonSpellingsOfADeleteAreGuessed) {
  const auto guess = [](const std::string& column, const std::set<std::string>& values) {
    const std::optional<MarkerGuess> marker = guess_marker({column}, [&](std::size_t) { return values; });
    return marker ? marker->value + (marker->is_seen ? "" : "?") : "none";
  };
  EXPECT_EQ(guess("op", {"c", "d", "u"}), "d");
  EXPECT_EQ(guess("_change_type", {"INSERT", "UPDATE"}), "DELETE?");
  EXPECT_EQ(guess("_ab_cdc_deleted_at", {"2026-03-01"}), "*");
  EXPECT_EQ(guess("isDeleted", {"False"}), "True?");
  EXPECT_EQ(guess("type", {"C", "D"}), "none");
  EXPECT_EQ(guess("deleted_items", {"0", "1"}), "none");
  EXPECT_FALSE(says_not_live(mark_of_column("dbt_valid_to"), "9999-12-31"));
  EXPECT_FALSE(says_not_live(mark_of_column("current_balance"), "0"));
}

TEST(Generated, BadSamplesAreExplained) {
  const auto profile_with = [](const std::string& content) {
    return [content] {
      Project project({.key = {"order_id"}, .version = "day"});
      project.add("first", "in/a.csv", {{"", content}});
      profile_of(project);
    };
  };
  EXPECT_THAT(profile_with("order_no,day\n1,2026-03-01\n"),
              ThrowsMessage<UsageError>(HasSubstr("in/a.csv:1: `records` names the column 'order_id', which this file "
                                                  "lacks; the nearest is 'order_no'")));
  EXPECT_THAT(
      profile_with("order_id,day\n1,01/03/2026\n"),
      ThrowsMessage<UsageError>(HasSubstr("in/a.csv:2: in 'day', 01/03/2026 could have the day or the month first")));
  EXPECT_THAT(profile_with("order_id,day\n1,soon\n"),
              ThrowsMessage<CannotGenerate>(HasSubstr("neither counters nor times")));
  EXPECT_THAT(profile_with(std::string("o\0r\0", 4)), ThrowsMessage<CannotGenerate>(HasSubstr("is not JSON Lines")));
}

}  // namespace
}  // namespace rerunproof::records
