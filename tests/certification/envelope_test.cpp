#include <gmock/gmock.h>

#include "model/error.h"
#include "model/text.h"
#include "reports/certificate/certificate.h"
#include "reports/certificate/envelope.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {
using namespace testing;

auto Refuses(const std::string& cause) { return ThrowsMessage<UsageError>(HasSubstr(cause)); }

TEST(Dsse, EncodesTheSpecificationsTestVector) {
  EXPECT_EQ(pre_authentication_encoding("http://example.com/HelloWorld", "hello world"),
            "DSSEv1 29 http://example.com/HelloWorld 11 hello world");
  EXPECT_THAT(make_envelope("http://example.com/HelloWorld", "hello world", nullptr),
              HasSubstr("\"aGVsbG8gd29ybGQ=\""));
}

class Envelope : public Test {
 protected:
  void SetUp() override {
    NEEDS_TOOL(scratch.shell("openssl version").status == 0, "the openssl command is not installed");
    scratch.shell(
        "for k in a b; do openssl genpkey -algorithm ed25519 -out $k; openssl pkey -in $k -pubout -out $k.pub; done");
    const SigningKey key = SigningKey::from_private_pem(scratch.read("a"));
    envelope = make_envelope("t", "payload>>>???", &key);
  }
  SigningKey public_key(const std::string& name) const {
    return SigningKey::from_public_pem(scratch.read(name + ".pub"));
  }

  Scratch scratch;
  std::string envelope;
};

TEST_F(Envelope, TheOpensslCommandAcceptsTheSignature) {
  scratch.write("envelope", envelope);
  scratch.write("message", "DSSEv1 1 t 13 payload>>>???");
  const Finished checked = scratch.shell(
      "cut -d '\"' -f 18 envelope | base64 -d > signature && "
      "openssl pkeyutl -verify -pubin -inkey a.pub -rawin -in message -sigfile signature");
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  EXPECT_THAT(scratch.shell("openssl pkey -in a -pubout -outform DER | sha256sum").out,
              StartsWith(public_key("a").id()));
}

TEST_F(Envelope, OpensInEitherBase64Alphabet) {
  const std::string url_safe = replace_all(replace_all(envelope, "+", "-"), "/", "_");
  ASSERT_NE(url_safe, envelope);
  EXPECT_EQ(open_envelope(envelope, "t", public_key("a")), "payload>>>???");
  EXPECT_EQ(open_envelope(url_safe, "t", public_key("a")), "payload>>>???");
}

TEST_F(Envelope, AnyAlteredByteOfWhatIsSignedIsRefused) {
  const SigningKey key = public_key("a");
  envelope = replace_all(envelope, "\"keyid\":\"" + key.id() + "\",", "");
  for (std::size_t at = 0; at < envelope.size(); ++at) {
    std::string altered = envelope;
    altered[at] ^= 1;
    EXPECT_THROW(open_envelope(altered, "t", key), UsageError) << altered;
  }
}

TEST_F(Envelope, TheKeyIdIsOnlyAHint) {
  const std::string id = public_key("a").id();
  const std::string without = replace_all(envelope, "\"keyid\":\"" + id + "\",", "");
  ASSERT_NE(without, envelope);
  for (const std::string& text : {without, replace_all(envelope, id, ""), replace_all(envelope, id, "release key")})
    EXPECT_EQ(open_envelope(text, "t", public_key("a")), "payload>>>???");
  EXPECT_THAT([&] { open_envelope(without, "t", public_key("b")); }, Refuses("another key made it"));
  EXPECT_THAT([&] { open_envelope(replace_all(envelope, id, public_key("b").id()), "t", public_key("b")); },
              Refuses("does not match"));
}

TEST_F(Envelope, EachRefusalNamesItsCause) {
  const SigningKey key = public_key("a");
  EXPECT_THAT([&] { open_envelope(envelope, "t", public_key("b")); }, Refuses("wrong key"));
  EXPECT_THAT([&] { open_envelope(replace_all(envelope, "cGF5", "cGF6"), "t", key); },
              Refuses("altered after signing"));
  EXPECT_THAT([&] { open_envelope(envelope, "other", key); }, Refuses("payload type"));
  EXPECT_THAT([&] { open_envelope(make_envelope("t", "x", nullptr), "t", key); }, Refuses("not signed"));
  EXPECT_THAT([&] { open_envelope(std::string(100'000, '['), "t", key); }, Refuses("nested too deeply"));
}

TEST_F(Envelope, OnlyPlainEd25519KeysAreTaken) {
  scratch.shell(
      "openssl genpkey -algorithm ed448 -out other; openssl pkey -in a -aes128 -passout pass:test -out locked");
  EXPECT_THAT([&] { SigningKey::from_private_pem(scratch.read("other")); }, Refuses("not an Ed25519 key"));
  EXPECT_THAT([&] { SigningKey::from_private_pem(scratch.read("locked")); }, Refuses("unencrypted"));
  EXPECT_THAT([&] { SigningKey::from_private_pem(scratch.read("a.pub")); }, Refuses("private key"));
  EXPECT_THAT([&] { SigningKey::from_public_pem(""); }, Refuses("not a public key"));
}

TEST(Statement, ReadsBackWhatItWroteAndRefusesANewerOne) {
  const Certificate written{.name = "x",
                            .publisher = {{"caf\xE9.py", "00"}},
                            .contract_version = 2,
                            .seed = UINT64_MAX,
                            .grade = {Level::CrashSafe,
                                      {{13, "Overlap", Level::Hardened, Status::Fail}, {.number = 6, .claimed = false}},
                                      {"why"}},
                            .waivers = {{"overlap", "never"}},
                            .binds_files_read = true,
                            .is_delivered = true,
                            .notices = "exactly-once",
                            .columns = {{"a", "id integer"}},
                            .sizes = {{"batches", 260}},
                            .blind_spots = {{"api", "read only"}}};
  const std::string text = render_statement(written);
  const Certificate read = parse_statement(text);
  EXPECT_EQ(render_statement(read), text);
  EXPECT_TRUE(read.publisher == written.publisher && read.grade.clauses == written.grade.clauses);
  EXPECT_EQ(read.seed, UINT64_MAX);
  EXPECT_THAT([&] { parse_statement(replace_all(text, "certificate:v2", "certificate:v3")); }, Refuses("upgrade"));
}

}  // namespace
}  // namespace rerunproof::test
