#include "tests/certification/system/certified.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {
using namespace testing;

// A copy of a publisher's folder, as vendor/.
class Vendor : public Scratch {
 public:
  explicit Vendor(const std::string& folder) { std::filesystem::copy(SOURCE_DIR "/" + folder, path() / "vendor"); }

  void edit(const std::string& file, const std::string& from, const std::string& to) const {
    ASSERT_THAT(read("vendor/" + file), HasSubstr(from));
    write("vendor/" + file, replace_all(read("vendor/" + file), from, to));
  }
  Finished certify(const std::string& options) const { return shell("rerunproof certify vendor --out out " + options); }
  Status clause(unsigned number) const { return certificate_in(*this).grade.clauses.at(number - 1).status; }
};

constexpr const char* kSmallModel = "--only model --cases 1 --level none --fail-fast";

TEST(SecondVersion, TheGuidesScriptIsCrashSafeWithOnlyAConfig) {
  const Vendor vendor("examples/publisher-csv");
  EXPECT_THAT(read_file(SOURCE_DIR "/docs/guide.md"), HasSubstr("<<'END'\n" + vendor.read("vendor/load.sh") + "END\n"));
  NEEDS_TOOL(vendor.shell(kMakeKeys).status == 0, "the openssl command is not installed");
  const Finished run = vendor.certify(
      "--key key.pem --cases 10 --level crash-safe --only "
      "model,determinism,replay,late-batch,rebatch,atomicity,recovery,sequences");
  ASSERT_EQ(run.status, 0) << run.out << run.err;

  const std::string verify = "rerunproof verify out/certificate.json --key public.pem --level crash-safe ";
  const Finished plain = vendor.shell(verify + "--config vendor");
  EXPECT_EQ(plain.status, 0) << plain.out;
  EXPECT_THAT(plain.out, AllOf(HasSubstr("not claimed  manifest, ledger, id-reuse, history, watermark"),
                               HasSubstr("kills in a batch of 25,000 records")));
  const Finished demanding = vendor.shell(verify + "--capability ledger");
  EXPECT_EQ(demanding.status, 1);
  EXPECT_THAT(demanding.out, HasSubstr("does not claim the capability ledger"));
  EXPECT_EQ(vendor.shell(verify + "--capability speed").status, 2);
}

TEST(SecondVersion, AnUpsertThatIgnoresVersionsIsRefused) {
  const Vendor vendor("examples/publisher-csv");
  NEEDS_TOOL(vendor.shell("command -v sqlite-utils").status == 0, "sqlite-utils is not installed");
  vendor.edit("certify.yaml", "[sh, load.sh,", "[sqlite-utils, upsert, --csv, --pk, id, shop.db, orders,");
  EXPECT_EQ(vendor.certify("--only replay --fail-fast").status, 1);
  EXPECT_EQ(vendor.clause(5), Status::Fail);
}

TEST(SecondVersion, EachTypeMustComeBackExactly) {
  const Vendor vendor("tests/certification/system/every_type");
  const Finished sound = vendor.certify("--only model,rebatch,schema-drift --cases 1 --level none");
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;
  vendor.edit("publish.py", "lsn, price, weight", "lsn, price real, weight");
  EXPECT_EQ(vendor.certify(kSmallModel).status, 1);
  EXPECT_EQ(vendor.clause(5), Status::Fail);
}

TEST(SecondVersion, APathListedTwiceMustBeRefused) {
  const Vendor vendor("bench/mutated_publisher");
  const Finished sound = vendor.certify(kSmallModel);
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;
  vendor.edit("publish.py", "== len(entries)", "<= len(entries)");
  EXPECT_THAT(vendor.certify(kSmallModel).out, HasSubstr("lists a path twice"));
  EXPECT_EQ(vendor.clause(2), Status::Fail);
}

TEST(SecondVersion, ALedgerMaySkipAReplaySilentlyIfItNotifiesNobodyAgain) {
  const Vendor vendor("bench/mutated_publisher");
  vendor.edit("publish.py", "print(\"seen before\")", "pass");
  vendor.edit("certify.yaml", "{output: seen before}", "{exit: 0}");
  const Finished sound = vendor.certify(kSmallModel);
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;
  vendor.edit("publish.py", "    notify(batch_id)", "    notify(batch_id + (\"-again\" if known else \"\"))");
  EXPECT_THAT(vendor.certify(kSmallModel).out, HasSubstr("repeated a side effect"));
  vendor.edit("publish.py", "if known:\n        pass", "if known:\n        db.execute(\"delete from loads\")");
  EXPECT_EQ(vendor.certify("--only model --cases 1 --level none").status, 1);
  EXPECT_EQ(vendor.clause(3), Status::Fail);
}

TEST(SecondVersion, ANoticeThatNeverAppearsDoesNotMeetClauseEleven) {
  const Vendor vendor("bench/mutated_publisher");
  const std::string options = "--only side-effect --level none";
  EXPECT_EQ(vendor.certify(options).status, 0);
  EXPECT_EQ(certificate_in(vendor).notices, "at-least-once");
  vendor.edit("publish.py", "os.rename(", "max(");
  EXPECT_THAT(vendor.certify(options).out, HasSubstr("leaves no notice"));
  EXPECT_NE(vendor.clause(11), Status::Pass);
}

}  // namespace
}  // namespace rerunproof::test
