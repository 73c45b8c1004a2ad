#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/json.h"
#include "scenarios/saved_case.h"
#include "tests/gate/project.h"
#include "tests/reports/samples.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

// A shard whose one finding is saved as cases/recovery-1.json, as every shard's first finding is.
void write_shard(const Scratch& scratch, unsigned index, const std::string& case_file = "cases/recovery-1.json") {
  Report report = failing_report();
  report.shard = {index, 2};
  report.coverage.points_covered = 5;
  Finding& finding = report.checks[1].findings[0];
  finding.key = "cause " + std::to_string(index);
  finding.order = index;
  finding.case_file = case_file;
  const std::string folder = "s" + std::to_string(index);
  scratch.write(folder + "/report.json", render_json(report));
  scratch.write(folder + "/cases/recovery-1.json", to_json({.check = "recovery",
                                                            .finding = finding.key,
                                                            .project = {"../../rerunproof.yaml"},
                                                            .scenario = clean_scenario({{"1"}})}));
  scratch.write("rerunproof.yaml", "");
}

// The file is as release 0.1.0 wrote it. It must never be regenerated: users keep such files as baselines.
TEST(ReportCommand, StillReadsAVersion1Report) {
  const Scratch scratch;
  const std::string stored = read_file(SOURCE_DIR "/tests/gate/report-version-1.json");
  scratch.write("old.json", stored);
  EXPECT_THAT(scratch.shell("rerunproof report old.json").out,
              AllOf(StartsWith("FAIL"), HasSubstr("250 extra rows (250 duplicates)"), HasSubstr("first batch at 28-61"),
                    HasSubstr("'c000'")));
  EXPECT_EQ(scratch.shell("rerunproof merge old.json --baseline old.json").status, 0);

  // Members may be added, but none renamed or dropped.
  const std::string rewritten = scratch.shell("rerunproof report old.json --format json").out;
  for (const std::string& line : split(stored, '\n')) {
    if (line.find("\": ") != std::string::npos) {
      EXPECT_THAT(rewritten, HasSubstr(line.substr(0, line.find_last_not_of(',') + 1)));
    }
  }
}

TEST(ReportCommand, RefusesABadFileOrFormat) {
  const Scratch scratch;
  scratch.write("cut.json", render_json(passing_report()).substr(0, 50));
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"cut.json", "cut.json:4: not valid JSON"},
                                          {"absent.json", "absent.json: cannot read"},
                                          {"cut.json --format pdf", "html, junit, markdown"},
                                          {".", "cannot read"}}) {
    const Finished done = scratch.shell("rerunproof report " + arguments);
    EXPECT_EQ(done.status, 2) << arguments;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

TEST(ReportCommand, WritesWellFormedXmlFromAnyBytes) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("command -v xmllint").status == 0, "needs libxml2-utils");
  scratch.write("r.json", render_json(hostile_report()));
  const Finished done =
      scratch.shell("rerunproof report r.json --format junit | xmllint --xpath 'string(//failure)' -");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, HasSubstr("<img src=x>HOSTILE]]>"));
}

TEST(ReportCommand, UsersTextStaysTextForGitHubsMarkdownParser) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("command -v cmark-gfm").status == 0, "needs cmark-gfm");
  Report report = hostile_report();
  report.notes = {
      "www.example.com", "http://example.com", "a@example.com", "# a", "1. a", "- - -", "_a_ ~~a~~ a\\", "> a"};
  report.checks[1].findings[0].output = "```\n# a\n";
  scratch.write("r.json", render_json(report));
  const std::string html =
      scratch
          .shell(
              "rerunproof report r.json --format markdown | cmark-gfm --unsafe -e table -e autolink -e strikethrough")
          .out;
  for (const char* tag : {"<a ", "<img", "<script", "<em", "<del", "<h1", "<hr", "<blockquote", "<li>\n"}) {
    EXPECT_THAT(html, Not(HasSubstr(tag)));
  }
  for (const char* text :
       {"<li>1. a</li>", "<li>_a_ ~~a~~ a\\</li>", "&amp;amp; | ``` [d](e)", "<td><strong>fail</strong></td>"}) {
    EXPECT_THAT(html, HasSubstr(text));
  }
}

TEST(MergeCommand, KeepsEachShardsCasesEvenInAShardsOwnFolder) {
  const Scratch scratch;
  write_shard(scratch, 1);
  write_shard(scratch, 2);
  const Finished done = scratch.shell("mv s2 'a b' && rerunproof merge 'a b/report.json' s1/report.json --out 'a b'");
  EXPECT_EQ(done.status, 1) << done.err;
  EXPECT_THAT(done.out, HasSubstr("rerunproof replay 'a b/cases/recovery-2.json'"));
  EXPECT_THAT(scratch.read("a b/cases/recovery-1.json"), HasSubstr("cause 2"));
  EXPECT_THAT(scratch.read("a b/cases/recovery-2.json"), HasSubstr("cause 1"));
}

TEST(MergeCommand, LeavesEachCaseAbleToFindItsConfig) {
  const Scratch scratch;
  write_shard(scratch, 1);
  write_shard(scratch, 2);
  ASSERT_EQ(scratch.shell("rerunproof merge s?/report.json --out a/b").status, 1);
  EXPECT_THAT(scratch.read("a/b/cases/recovery-1.json"), HasSubstr("\"../../../rerunproof.yaml"));
  ASSERT_EQ(scratch.shell("mkdir fetched && mv s? fetched && rerunproof merge fetched/s?/report.json --out c").status,
            1);
  EXPECT_THAT(scratch.read("c/cases/recovery-1.json"), HasSubstr("\"../../rerunproof.yaml"));
}

TEST(MergeCommand, StillGivesAVerdictWithoutTheCases) {
  const Scratch scratch;
  write_shard(scratch, 1);
  write_shard(scratch, 2);
  const Finished done = scratch.shell("rm -r s?/cases && rerunproof merge s?/report.json");
  EXPECT_EQ(done.status, 1) << done.err;
  EXPECT_THAT(done.out, AllOf(HasSubstr("was not beside its shard's report"), Not(HasSubstr("Replay:"))));
}

TEST(MergeCommand, TakesABaselineAndRedactsEveryFile) {
  const Scratch scratch;
  write_shard(scratch, 1);
  write_shard(scratch, 2);
  ASSERT_EQ(scratch.shell("rerunproof merge s?/report.json --out old").status, 1);
  const Finished done = scratch.shell("rerunproof merge s?/report.json --baseline old/report.json --redact");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, AllOf(HasSubstr("2 known findings"), Not(HasSubstr("SECRET"))));
  EXPECT_EQ(scratch.shell("grep -rl SECRET rerunproof-out").out, "");
  for (const auto& [format, file] :
       {std::pair("html", "report.html"), {"junit", "junit.xml"}, {"markdown", "summary.md"}}) {
    EXPECT_EQ(scratch.shell(std::string("rerunproof report rerunproof-out/report.json --format ") + format).out,
              scratch.read(std::string("rerunproof-out/") + file));
  }
}

TEST(MergeCommand, RefusesBeforeWritingAnything) {
  const Scratch scratch;
  write_shard(scratch, 1);
  write_shard(scratch, 2, "../s1/report.json");
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"s1/report.json", "1 shard is missing: 2/2"},
           {"s?/report.json", "is not inside the report's folder"},
           {"s1/report.json --baseline s1/report.json", "only shard 1 of 2"},
           {"s1/report.json --baseline absent.json", "absent.json: cannot read"},
           {"s1/report.json --out s1/report.json/below", "cannot write the report there"}}) {
    const Finished done = scratch.shell("rerunproof merge " + arguments);
    EXPECT_EQ(done.status, 2) << arguments;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
  EXPECT_EQ(scratch.shell("ls -A").out, "rerunproof.yaml\ns1\ns2\n");
}

TEST(Publishing, PrintsAPassInTenLinesAndOneFlawInThirty) {
  for (const bool sound : {true, false}) {
    const Scratch scratch;
    write_project(scratch, sound);
    scratch.write("load.sh", "echo now loading\n" + scratch.read("load.sh"));
    const Finished done = scratch.shell("rerunproof run --depth full --skip raw-damage,id-reuse,interrupt,io-error");
    ASSERT_EQ(done.status, sound ? 0 : 1) << done.out << done.err;
    EXPECT_LE(std::ranges::count(done.out, '\n'), sound ? 10 : 30) << done.out;
    EXPECT_THAT(done.out, AllOf(HasSubstr("Not tested: "), Not(HasSubstr("to enable")), Not(HasSubstr("now loading"))));
    EXPECT_THAT(scratch.shell("rerunproof report rerunproof-out/report.json").out, HasSubstr("to enable: watermark"));
  }
}

TEST(Publishing, PrintsTheOutputOfARunThatFailed) {
  const Scratch scratch;
  write_project(scratch, true);
  scratch.write("load.sh", "mkdir \"done-$1\" || exit 7\n" + scratch.read("load.sh"));
  EXPECT_THAT(scratch.shell("rerunproof run --only replay").out, HasSubstr("| mkdir: "));
}

TEST(Publishing, SaysWhatIsKnownWhenTheBudgetRunsOut) {
  const Scratch scratch;
  write_project(scratch, true);
  const Finished done = scratch.shell("rerunproof run --only replay,recovery --budget 0.001s");
  EXPECT_EQ(done.status, 3) << done.err;
  EXPECT_THAT(done.out, HasSubstr("Nothing is known yet from replay and recovery."));
}

TEST(Publishing, ColoursOnlyATerminalAndAnnotatesOnlyOnGitHub) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("command -v script").status == 0, "needs script, from bsdutils");
  scratch.write("r.json", render_json(failing_report()));
  const auto output = [&](const std::string& line) {
    return scratch.shell("unset NO_COLOR GITHUB_ACTIONS; export TERM=xterm; " + line).out;
  };
  EXPECT_THAT(output("script -qec 'rerunproof merge r.json' /dev/null"), HasSubstr("\x1b[31mFAIL"));
  EXPECT_THAT(output("NO_COLOR=1 script -qec 'rerunproof merge r.json' /dev/null"),
              AllOf(HasSubstr("FAIL"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(output("rerunproof merge r.json"), AllOf(StartsWith("FAIL"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(output("GITHUB_ACTIONS=true rerunproof merge r.json"), StartsWith("::error title=rerunproof recovery::"));
}

TEST(Publishing, ProgressIsAClearedLineOnATerminalAndPlainElsewhere) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("command -v script").status == 0, "needs script, from bsdutils");
  write_project(scratch, true);
  const std::string run = "rerunproof run --only replay >../report.txt";
  EXPECT_THAT(scratch.shell("TERM=xterm script -qec " + shell_quote(run) + " /dev/null").out,
              AllOf(HasSubstr(" s)"), Not(HasSubstr("\n")), EndsWith("\r\x1b[K")));
  EXPECT_THAT(scratch.shell(run).err, MatchesRegex("(rerunproof: [^\r\x1b\n]* s\\)\n)+"));
}

}  // namespace
}  // namespace rerunproof::test
