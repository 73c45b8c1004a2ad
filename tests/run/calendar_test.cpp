// The moved clock changes the weekday, the month and the year, and leaves windows of retention in peace.
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

Checked run_sql(const std::string& sql, const std::string& batch = "{id: a, at: 2026-03-09T12:00:00Z}") {
  const Project project;
  project.write("load.sql", sql);
  return project.run_config(
      "setup: sqlite3 app.db 'create table t(day primary key)'\nrun: sqlite3 -bail app.db < load.sql\n"
      "targets: [{sqlite: app.db}]\nbatches: [" +
          batch + "]",
      "--jobs 1 --only clock --depth light");
}

TEST(Calendar, AStampOfTheWeekdayMonthOrYearIsCaught) {
  for (const std::string format : {"%w", "%m", "%Y"}) {
    const Checked checked = run_sql("insert or ignore into t values (strftime('" + format + "', 'now'));");
    EXPECT_EQ(checked.finding("clock").cause, "clock-dependence") << format;
    EXPECT_THAT(checked.finding("clock").summary, HasSubstr("6 days late, in a new year")) << format;
  }
}

TEST(Calendar, ASleepUntilADeadlineIsNotMoved) {
  const Project project;
  project.write("load.py", "import time\ntime.sleep(0.01)\nopen('out.csv', 'w').write('id\\n1\\n')\n");
  for (const std::string at : {"2020-03-09", "2090-03-09"}) {
    const Checked checked = project.run_config(
        "run: [/usr/bin/python3, load.py]\ntimeout: 10s\ntargets: [{files: out.csv}]\nbatches: [{id: a, at: " + at +
            "T12:00:00Z}]",
        "--only replay");
    EXPECT_EQ(checked.status, 0) << at << checked.out << checked.err;
  }
}

TEST(Calendar, TheYearChangesOnAnyDay) {
  const std::string sql = "insert or ignore into t values (strftime('%Y', 'now'));";
  EXPECT_EQ(run_sql(sql, "{id: a}").status, 1);
  EXPECT_EQ(run_sql(sql, "{id: a, at: 2027-01-01T00:30:00Z}").status, 1);
}

TEST(Calendar, RowsThatGrowTooOldAtTheTurnAreNotJudgedAndNoAlarm) {
  const Checked checked = run_sql(
      "insert or ignore into t values ('2026-01-01'), ('2026-03-09');\n"
      "delete from t where day < date('now', '-1 year');");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_EQ(checked.check("clock").not_judged, 2U);
  EXPECT_THAT(checked.check("clock").notes, testing::Contains(HasSubstr("grow too old")));
}

TEST(Calendar, AShortRetentionDoesNotHideAStampOfTheMonth) {
  const Checked checked =
      run_sql("insert or ignore into t select strftime('%m', 'now') where '2026-03-09' > date('now', '-90 days');");
  EXPECT_THAT(checked.finding("clock").summary, HasSubstr("in a new month")) << checked.out;
}

}  // namespace
}  // namespace rerunproof::test
