#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/json.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

// Every secret here has `hush` in it. The pipeline appends, so a replay doubles its rows.
class Secrets : public Test, public Scratch {
 protected:
  static constexpr const char* kRun = "rerunproof run --jobs 1 --only replay ";
  static constexpr const char* kReplay = "rerunproof replay rerunproof-out/cases/replay-1.json";

  void write_pipeline(const std::string& before, const std::string& cell = "1") const {
    write("load.sh", "set -e\n" + before + "\nsqlite3 shop.db \"create table if not exists orders(note); " +
                         "insert into orders values ('" + cell + "')\"\n");
  }

  // Expects this status, and no secret in what is printed or written.
  std::string expect_discreet(const std::string& command, int status) const {
    const Finished done = shell(command);
    EXPECT_EQ(done.status, status) << command << "\n" << done.out << done.err;
    EXPECT_THAT(done.out + done.err, Not(HasSubstr("hush"))) << command;
    EXPECT_EQ(shell("grep -rl hush rerunproof-out").out, "") << command;
    return done.out + done.err;
  }

  std::string run_command(const std::string& arguments, const std::string& variables = "") const {
    return expect_discreet(variables + " " + kRun + "--target shop.db -- " + arguments, 1);
  }

  Report report() const { return parse_report(read("rerunproof-out/report.json"), "report.json"); }
  Finding finding() const { return find_check(report(), "replay")->findings.at(0); }
};

TEST_F(Secrets, OfFilesThatTheRunReadAreMaskedInOutputAndCells) {
  write("../home/prod.env", "export DB_PASSWORD='hush<&>\"1'\n");
  write("conf/db.ini", "[db]\ntoken = hush-2\n");
  write_pipeline(
      ". ~/prod.env; T=$(sed -n 's/^token = //p' conf/db.ini)\necho \"as $DB_PASSWORD, $T, $STRIPE_KEY, $SORT_KEY\"",
      "sent $T");
  const std::string home = "HOME=$(cd ../home; pwd) ";
  run_command("sh load.sh", home + "STRIPE_KEY=hush-3 SORT_KEY=created_on");
  EXPECT_THAT(finding().output, HasSubstr("as ***, ***, ***, created_on"));
  EXPECT_EQ(finding().diff.samples.at(0).actual->at(0).text, "sent ***");
  expect_discreet(home + "RERUNPROOF_NO_NAMESPACE=1 " + kReplay, 1);
}

TEST_F(Secrets, OfTheConfigAreMasked) {
  write_pipeline("echo \"$2 $ALERT_WEBHOOK $API_TOKEN\"");
  write("rerunproof.yaml",
        "run: sh load.sh --password hush-1 -u etl:hush-2\ntargets: [{sqlite: shop.db}]\n"
        "env: {API_TOKEN: hush-3, ALERT_WEBHOOK: 'http://chat.test/in/hush-4'}\n");
  expect_discreet(kRun, 1);
  EXPECT_EQ(report().command, "sh load.sh --password *** -u etl:***");
  EXPECT_THAT(finding().output, HasSubstr("*** http://chat.test/*** ***"));
  expect_discreet("rerunproof doctor", 0);
}

TEST_F(Secrets, ThatTheOutputsLimitCutsInHalfAreDropped) {
  write_pipeline("printf %s \"$API_TOKEN\"; head -c 8180 /dev/zero | tr '\\0' .; echo end");
  run_command("sh load.sh", "API_TOKEN=0123456789-hush-1");
  EXPECT_THAT(finding().output, HasSubstr("...end"));
}

TEST_F(Secrets, AreMaskedInErrors) {
  write(".env", "API_TOKEN=hush-1\n");
  write_pipeline(". ./.env; echo \"refused $API_TOKEN\"; exit 9");
  EXPECT_THAT(expect_discreet("rerunproof init -- sh load.sh", 3), HasSubstr("refused ***"));
  EXPECT_THAT(expect_discreet("rerunproof replay sh load.sh --password hush-2", 2), HasSubstr("***"));
}

TEST_F(Secrets, InACaseReferToTheVariableThatHeldThem) {
  write_pipeline("[ \"$2\" = \"$(echo hsuh | rev)'1\" ]");
  const std::string variable = "DB_PASSWORD=\"hush'1\" ";
  run_command("sh load.sh --password \"hush'1\"", variable);
  EXPECT_THAT(read("rerunproof-out/cases/replay-1.json"), HasSubstr("{secret.DB_PASSWORD}"));
  expect_discreet(variable + kReplay, 1);
  EXPECT_THAT(expect_discreet(kReplay, 2), HasSubstr("the variable DB_PASSWORD, which is not set"));
}

TEST_F(Secrets, ThatNoVariableHeldGetOne) {
  write_pipeline("[ \"$1\" = \"--token=$(echo hsuh | rev)-1\" ]");
  EXPECT_THAT(run_command("sh load.sh --token=hush-1"), HasSubstr("RERUNPROOF_SECRET_1"));
  expect_discreet(std::string("RERUNPROOF_SECRET_1=hush-1 ") + kReplay, 1);
  run_command("sh load.sh --token=hush-1");
  EXPECT_EQ(shell("ls rerunproof-out/cases").out, "replay-1.json\n");
}

TEST_F(Secrets, InACaseOfAnEarlierReleaseStillReplay) {
  write_pipeline("");
  run_command("sh load.sh --token hush-1");
  const std::string file = "rerunproof-out/cases/replay-1.json";
  write(file, replace_all(read(file), "{secret.RERUNPROOF_SECRET_1}", "hush-1"));
  EXPECT_EQ(shell(kReplay).status, 1);
  run_command("sh load.sh --token hush-1");
}

TEST_F(Secrets, InAStoredReportAreMaskedWhenItIsShown) {
  write_pipeline("echo hush-1");
  EXPECT_EQ(shell(std::string(kRun) + "--out old --target shop.db -- sh load.sh").status, 1);
  EXPECT_THAT(read("old/report.json"), HasSubstr("hush-1"));
  expect_discreet("API_TOKEN=hush-1 rerunproof report --format html old/report.json", 0);
  expect_discreet("API_TOKEN=hush-1 rerunproof merge old/report.json", 1);
}

TEST_F(Secrets, StayOutOfTheConfigThatInitWritesWhichStillRuns) {
  write_pipeline("H=$(echo hsuh | rev); [ \"$2 $3 $(cat given)\" = \"$H-1 x://etl:$H-2@db.test/shop $H \\$3\" ]");
  const std::string variables = "DB_PASSWORD=hush-1 DATABASE_URL=x://etl:hush-2@db.test/shop ";
  EXPECT_THAT(expect_discreet(variables + "rerunproof init --setup \"TOKEN='hush \\$3'; echo \\$TOKEN >given\" -- "
                                          "sh load.sh --password hush-1 x://etl:hush-2@db.test/shop",
                              0),
              HasSubstr("set the variable RERUNPROOF_SECRET_1"));
  EXPECT_THAT(read("rerunproof.yaml"),
              AllOf(Not(HasSubstr("hush")), HasSubstr("{secret.DB_PASSWORD}"), HasSubstr("{secret.DATABASE_URL}")));
  EXPECT_THAT(expect_discreet(variables + kRun, 2), HasSubstr("RERUNPROOF_SECRET_1, which is not set"));
  expect_discreet(variables + "RERUNPROOF_SECRET_1='hush $3' " + kRun, 1);
}

TEST_F(Secrets, ThatEqualANameGarbleNothing) {
  write_pipeline("");
  run_command("sh load.sh");
  const Finding plain = finding();
  for (const std::string password : {"orders", "shop", "postgres", "etl"}) {
    shell("rm -r rerunproof-out");
    run_command("sh load.sh --password " + password, "OTHER_PASSWORD=rows");
    EXPECT_THAT(finding(), AllOf(Field(&Finding::key, plain.key), Field(&Finding::summary, plain.summary),
                                 Field(&Finding::replay, plain.replay)));
    EXPECT_EQ(report().command, "sh load.sh --password ***");
    EXPECT_EQ(shell(kReplay).status, 1) << password;
  }
}

}  // namespace
}  // namespace rerunproof::test
