#include <gmock/gmock.h>

#include "config/keys.h"
#include "model/error.h"
#include "tests/certification/mapping.h"

namespace rerunproof::test {
namespace {
using contract::Outcome;
using namespace testing;

const std::string kOwnDatasets = R"(run: ./publish {batch} {input}
targets: [{sqlite: w.db}]
watermark: select * from marks
certify:
  contract: 1
  files: [batches]
  datasets:
    sites:
      columns: {site: text, title: text, seen: instant}
      key: site
      version: seen
      facts: sites
      history: select * from site_log
    readings:
      columns: {site: text, probe: integer, day: date, value: nullable integer, seen: instant}
      key: [site, probe]
      version: seen
      partition: day
      facts: readings
      history: reading_log
  ledger: select id as batch_id from loads
  outcomes: {already_published: {output: seen before}, invalid: {exit: [3, 5]}, conflict: {exit: 4}}
)";

TEST(CertifyConfig, TheContractSuppliesBatchesManifestAndPromises) {
  const Config config = parsed(reference_config());
  EXPECT_EQ(config.batches.at(0).input, "raw/batch_id=2026-03-01/attempt_id=1");
  EXPECT_EQ(config.manifest, "manifest.json");
  EXPECT_EQ(config.promises.on_reuse, OnReuse::Reject);
  EXPECT_THAT(config.records->key, ElementsAre("order_id"));
}

TEST(CertifyConfig, ReadsAVendorsOwnDatasetsAndTurnsQueriesIntoMetrics) {
  const Config config = parsed(kOwnDatasets);
  EXPECT_EQ(config.certify->datasets.at(0).facts, "sites");
  EXPECT_EQ(config.metrics.at(config.certify->datasets.at(0).history), "select * from site_log");
  EXPECT_EQ(config.metrics.at(config.certify->ledger), "select id as batch_id from loads");
  EXPECT_THAT(config.records->key, ElementsAre("site", "probe"));
  EXPECT_THAT(config.records->nullable, ElementsAre("value"));
}

TEST(CertifyConfig, EachMistakeNamesItsLineAndCause) {
  const std::vector<std::vector<std::string>> mistakes = {
      {"contract: 1", "contract: 3", "5: certify.contract: this rerunproof knows versions 1 to 2"},
      {"contract: 1", "contract: 2", "'capabilities' is required"},
      {"contract: 1", "contract: 1\n  capabilities: []", "6: certify.capabilities: needs contract: 2"},
      {"title: text", "title: boolean", "the type 'boolean' needs contract: 2"},
      {"title: text", "title: text(9)", "the type 'text(9)' needs contract: 2"},
      {"watermark:", "deliver: ./convert {input}\nwatermark:", "3: deliver: cannot go with 'certify' under version 1"},
      {"[batches]", "[nothing]", "6: certify.files"},
      {"  files: [batches]\n", "", "needs 'files' or 'programs'"},
      {"title: text", "title: txt", "9: certify.datasets.sites.columns.title: unknown type 'txt'; did you mean 'text'"},
      {"title: text, ", "", "needs a column besides the key and the version"},
      {"key: site", "key: place", "10: certify.datasets.sites.key: 'place' is not among the columns"},
      {"[site, probe]", "[site, value]", "and not be nullable"},
      {"partition: day", "partition: seen", "18: certify.datasets.readings.partition: 'seen' must have the type date"},
      {"sites:", "../sites:", "letters, digits and underscores"},
      {"      columns: {site: text, title: text, seen: instant}\n", "", "is not a built-in dataset"},
      {"ledger:", "legder:", "did you mean 'ledger'"},
      {"[3, 5]", "4", "22: certify.outcomes.conflict: cannot be told from invalid"},
      {"[3, 5]", "0", "'ok_exit' must not list its status"},
      {"{output: seen before}", "{}", "needs 'exit', 'output' or both"},
      {"watermark: select * from marks", "name: x", "'watermark' is required"},
      {"watermark:", "batches: [{id: a}]\nwatermark:", "3: batches: cannot go with 'certify'"},
      {"watermark:", "promises: {atomic: per-table}\nwatermark:", "3: promises.atomic: is fixed by the contract"},
      {"watermark:", "promises: {max_lateness: 1s}\nwatermark:", "is fixed by the contract"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parsed(replace_all(kOwnDatasets, mistake[0], mistake[1])); },
                ThrowsMessage<UsageError>(HasSubstr(mistake[2])));
  }
}

const std::string kSecondVersion = R"yaml(run: ./publish {batch}
deliver: ./convert {input} {batch}
targets: [{sqlite: w.db}]
certify:
  contract: 2
  capabilities: [history]
  files: [batches]
  datasets:
    prices:
      columns: {sku: text(40), lsn: integer, price: "nullable decimal(12, 2)", weight: float, sold: boolean,
                stock: integer(32), seen: instant, listed: utc(3)}
      key: sku
      version: lsn
      facts: prices
      history: price_log
)yaml";

TEST(CertifyConfig, VersionTwoNeedsOnlyWhatIsClaimed) {
  const contract::Mapping mapping = *parsed(kSecondVersion).certify;
  using enum contract::Capability;
  EXPECT_THAT(mapping.unclaimed, ElementsAre(Manifest, Ledger, IdReuse, Watermark));
  std::vector<std::string> types;
  for (const contract::Column& column : mapping.datasets.at(0).columns) types.push_back(type_name(column));
  EXPECT_THAT(types, ElementsAre("text(40)", "integer", "nullable decimal(12,2)", "float", "boolean", "integer(32)",
                                 "instant(6)", "utc(3)"));
  EXPECT_EQ(outcome_of(mapping, true, 0, ""), Outcome::Published);
  EXPECT_EQ(outcome_of(mapping, false, 1, ""), std::nullopt);
}

TEST(CertifyConfig, UnderVersionTwoALedgerNeedsNoSignal) {
  const Config config = parsed(replace_all(kSecondVersion, "[history]", "[history, ledger]\n  ledger: loads"));
  EXPECT_TRUE(config.certify->claims(contract::Capability::Ledger));
  EXPECT_THAT(config.certify->signals, IsEmpty());
}

TEST(CertifyConfig, UnderVersionTwoNoNoticeMayBeLostUnlessThatIsPromised) {
  const std::string notifying = kSecondVersion + "side_effects: [outbox/]\n";
  EXPECT_EQ(parsed(notifying).promises.notices, Delivery::AtLeastOnce);
  EXPECT_EQ(parsed(notifying + "promises: {notices: at-most-once}").promises.notices, Delivery::AtMostOnce);
  EXPECT_EQ(parsed(reference_config()).promises.notices, std::nullopt);
}

TEST(CertifyConfig, EachMistakeUnderVersionTwoNamesItsLineAndCause) {
  const std::vector<std::vector<std::string>> mistakes = {
      {"[history]", "[histroy]", "6: certify.capabilities: unknown value 'histroy'; did you mean 'history'"},
      {"[history]", "[history, history]", "listed twice"},
      {"[history]", "[history, manifest]", "'manifest' cannot go with 'deliver'"},
      {"[history]", "[history, ledger]", "'ledger' is required"},
      {"[history]", "[history, watermark]", "'watermark' is required"},
      {"[history]", "[history, id-reuse]", "'outcomes' is required"},
      {"[history]", "[]",
       "15: certify.datasets.prices.history: is tested only if certify.capabilities lists 'history'"},
      {"targets:", "watermark: select 1\ntargets:", "3: watermark: is tested only if"},
      {"\"nullable decimal(12, 2)\"", "decimal(12,2)", "put a type with a comma in quotes"},
      {"(12, 2)", "(2, 12)", "10: certify.datasets.prices.columns.price: expected decimal(P,S)"},
      {"(12, 2)", "", "expected decimal(P,S)"},
      {"utc(3)", "utc(9)", "0 to 6 digits"},
      {"integer(32)", "integer(-1)", "expected whole numbers"},
      {"float", "float(8)", "no parentheses"},
      {"text(40)", "text(4)", "'sku' needs room for at least 16 characters"},
      {"version: lsn", "version: weight", "must have the type instant or integer"},
      {"key: sku", "key: [sku, lsn]", "'lsn' is in the key"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parsed(replace_all(kSecondVersion, mistake[0], mistake[1])); },
                ThrowsMessage<UsageError>(HasSubstr(mistake[2])));
  }
}

TEST(CertifyConfig, AnOutcomeNeedsItsOwnSignalAndNoOther) {
  const contract::Mapping mapping = *parsed(reference_config()).certify;
  EXPECT_EQ(outcome_of(mapping, true, 0, "PUBLISHED a\n"), Outcome::Published);
  EXPECT_EQ(outcome_of(mapping, true, 0, "ALREADY_PUBLISHED a\n"), Outcome::AlreadyPublished);
  EXPECT_EQ(outcome_of(mapping, true, 0, "UNPUBLISHED"), std::nullopt);
  EXPECT_EQ(outcome_of(mapping, false, 4, "CONFLICT"), Outcome::Conflict);
  EXPECT_EQ(outcome_of(mapping, false, 1, "CONFLICT"), std::nullopt);
  EXPECT_EQ(outcome_of(mapping, false, 3, "PUBLISHED"), std::nullopt);
}

TEST(CertifyConfig, TheSchemaAndTheManualKnowEveryWord) {
  const std::string schema = read_file(SOURCE_DIR "/docs/config.schema.json");
  const std::string manual = read_file(SOURCE_DIR "/docs/vendors/certification.md");
  using namespace config_keys;
  for (const Words& words : {kCertify, kDataset, kOutcomes, kSignal}) {
    for (const std::string& word : words) {
      EXPECT_NE(schema.find('"' + word + "\": {"), std::string::npos) << word;
      EXPECT_NE(manual.find('`' + word + '`'), std::string::npos) << word;
    }
  }
}

}  // namespace
}  // namespace rerunproof::test
