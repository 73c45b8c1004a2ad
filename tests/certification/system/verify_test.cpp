#include "reports/certificate/envelope.h"
#include "tests/certification/system/certified.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {
using namespace testing;

// A publisher behind a script, with a quick signed certificate that claims no level.
class Verify : public Test {
 protected:
  void SetUp() override {
    NEEDS_TOOL(copy.shell(kMakeKeys).status == 0, "the openssl command is not installed");
    copy.write("pipeline/publish.sh", "exec reference-pipeline \"$@\"\n");
    copy.write("pipeline/lib/a.txt", "a");
    copy.edit("run: [reference-pipeline,", "run: [sh, publish.sh,");
    copy.edit("programs:", "files: [lib]\n  programs:");
  }
  void certify(const std::string& options) const {
    const Finished run = copy.rerunproof("certify", "--key key.pem --seed 5 " + options);
    ASSERT_EQ(run.status, 0) << run.out << run.err;
  }
  Finished verify(const std::string& options) const {
    return copy.shell("rerunproof verify out/certificate.json --key public.pem " + options);
  }
  // Makes the change, expects the cause, and puts the file back.
  void expect_rejection(const std::string& file, const std::string& content, const std::string& cause) const {
    const bool existed = std::filesystem::exists(copy / file);
    const std::string original = existed ? copy.read(file) : "";
    copy.write(file, content);
    const Finished run = verify("--level none --config pipeline/config.yaml");
    EXPECT_EQ(run.status, 1) << file;
    EXPECT_THAT(run.out, HasSubstr(cause));
    existed ? copy.write(file, original) : void(std::filesystem::remove(copy / file));
  }

  ReferenceCopy copy{"certify.yaml"};
};

TEST_F(Verify, NamesWhateverWasAltered) {
  certify("--only replay --level none");
  const Finished intact = verify("--level none --config pipeline/config.yaml");
  EXPECT_EQ(intact.status, 0) << intact.out;
  EXPECT_THAT(intact.out, HasSubstr("3 files are as certified"));
  EXPECT_THAT(verify("").out, HasSubstr("NOT VERIFIED the certificate's level is none"));

  expect_rejection("pipeline/publish.sh", "true\n", "publish.sh is not the file that was certified");
  expect_rejection("pipeline/lib/b.txt", "b", "lib/b.txt is not in the certificate");
  expect_rejection("pipeline/config.yaml", copy.read("pipeline/config.yaml") + "#", "is not the config");
  expect_rejection("out/report.json", copy.read("out/report.json") + " ", "is not the report");
  std::string altered = copy.read("out/certificate.json");
  altered[40] = altered[40] == 'A' ? 'B' : 'A';
  expect_rejection("out/certificate.json", altered, "altered after signing");
  expect_rejection("public.pem", copy.shell("openssl genpkey -algorithm ed25519 | openssl pkey -pubout").out,
                   "wrong key");
}

TEST_F(Verify, BindsWhatAnyRunReadsOrExecutesAndNothingElse) {
  copy.write("pipeline/publish.sh", ". ./settings.sh\nlinked/engine \"$@\" || { . ./on_failure.sh; }\n");
  copy.write("pipeline/settings.sh", "true\n");
  copy.write("pipeline/on_failure.sh", "exit 1\n");
  copy.write("pipeline/unread.txt", "a");
  copy.write("shared/engine", "#!/bin/sh\nexec reference-pipeline \"$@\"\n");
  copy.shell("chmod +x shared/engine && ln -s ../shared pipeline/linked && ln -s /bin/sh pipeline/unused");
  certify("--only side-effect --level none");
  std::vector<std::string> names;
  for (const FileDigest& file : certificate_in(copy).publisher) names.push_back(file.name);
  EXPECT_THAT(names, ElementsAre("PATH:reference-pipeline", "lib/a.txt", "linked/engine", "on_failure.sh", "publish.sh",
                                 "settings.sh"));
  copy.write("pipeline/unread.txt", "b");
  EXPECT_EQ(verify("--level none --config pipeline/config.yaml").status, 0);
  expect_rejection("pipeline/on_failure.sh", "exit 0\n", "on_failure.sh is not the file that was certified");
  std::filesystem::remove(copy / "pipeline/settings.sh");
  EXPECT_THAT(verify("--level none --config pipeline/config.yaml").out, HasSubstr("settings.sh is missing"));
}

TEST_F(Verify, ARerunRefusesAFileThatHasBeenSlippedIn) {
  copy.write("pipeline/publish.sh", "if [ -e local.sh ]; then . ./local.sh; fi\n");
  EXPECT_EQ(copy.rerunproof("certify", "--key key.pem").status, 3);
  copy.write("pipeline/local.sh", "true\n");
  const Finished run = verify("--level none --rerun pipeline/config.yaml");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("the certificate does not bind: local.sh"));
}

TEST(FirstRelease, ItsCertificateStillVerifiesWithEveryCapability) {
  const Finished run =
      Scratch().shell("cd '" SOURCE_DIR
                      "/tests/certification/system/first_release' && "
                      "rerunproof verify certificate.json --key public.pem --level hardened --config certify.yaml "
                      "--capability manifest,ledger,id-reuse,history,watermark");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("earns the level hardened under version 1"), HasSubstr("does not bind")));
}

TEST_F(Verify, ARerunRepeatsTheSeedAndBearsOutAnHonestCertificate) {
  copy.write("pipeline/publish.sh", "true\n");
  EXPECT_EQ(copy.rerunproof("certify", "--key key.pem --seed 5").status, 3);
  const Finished run = verify("--level none --rerun pipeline/config.yaml");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(parse_report(copy.read("rerunproof-out/rerun/report.json"), "").seed, 5U);
}

TEST_F(Verify, ARerunExposesAClaimThatTheSignerMadeUp) {
  // With no promises and no side effects to strike, the rerun's slowest checks are skipped.
  copy.edit("promises: {concurrent: true, durable: true}", "scratch: [outbox/, audit/]");
  copy.edit("side_effects: [outbox/, audit/]", "");
  copy.write("pipeline/publish.sh", "exec reference-pipeline-broken silent-replay \"$@\"\n");
  certify("--only replay --cases 1 --level none");
  Certificate claim = certificate_in(copy);
  claim.grade.level = Level::Hardened;
  const SigningKey key = SigningKey::from_private_pem(copy.read("key.pem"));
  copy.write("out/certificate.json", make_envelope(kStatementType, render_statement(claim), &key));
  EXPECT_EQ(verify("").status, 0);
  const Finished run = verify("--rerun pipeline/config.yaml");
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("earned none, and the certificate says hardened"));
}

TEST_F(Verify, BadUsageIsRefusedBeforeAnythingRuns) {
  EXPECT_THAT(copy.rerunproof("certify", "--key public.pem").err, HasSubstr("public.pem: not an unencrypted private"));
  EXPECT_THAT(copy.rerunproof("certify", "--level gold").err, HasSubstr("--level takes one of"));
  EXPECT_THAT(copy.rerunproof("certify", "--only attempts").err, HasSubstr("no part of the publisher contract"));
  EXPECT_THAT(copy.shell("rerunproof certify pipeline/config.yaml --out pipeline/lib/out").err,
              HasSubstr("lies inside"));
  const Finished plain = ReferenceCopy("rerunproof.yaml").rerunproof("certify");
  EXPECT_EQ(plain.status, 2);
  EXPECT_THAT(plain.err, HasSubstr("has no 'certify' key"));
  EXPECT_FALSE(std::filesystem::exists(copy / "out"));
}

}  // namespace
}  // namespace rerunproof::test
