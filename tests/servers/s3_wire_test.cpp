// The S3 proxy and its mirror, on the real server, with no pipeline.
#include "model/buckets.h"
#include "model/error.h"
#include "model/sha256.h"
#include "model/text.h"
#include "servers/http/stream.h"
#include "servers/kind.h"
#include "servers/s3/request.h"
#include "tests/servers/fixture.h"
#include "tests/support/open_endpoint.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// The example of a GET in the S3 API reference, under "Signature Calculations for the Authorization Header".
TEST(S3Request, IsSignedAsAmazonsExampleIs) {
  const http::Message message = s3::signed_message(
      {.method = "GET",
       .key = "test.txt",
       .headers = {{"range", "bytes=0-9"}, {"x-amz-content-sha256", sha256_of("")}}},
      "examplebucket.s3.amazonaws.com", {"id", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}, "20130524T000000Z");
  EXPECT_THAT(message.header("Authorization"),
              testing::EndsWith("f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
}

TEST(S3Request, ABodyInChunksIsJoined) {
  http::Message message = {
      .method = "PUT",
      .target = "/lake/a%20b+c?tagging&x-id=Put&prefix=d+e",
      .headers = {{"X-Amz-Content-Sha256", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"}, {"Content-Encoding", "aws-chunked"}},
      .body = "3;chunk-signature=ab\r\n0\r\n\r\na\r\n0123456789\r\n0\r\nx-amz-checksum-crc32:AAAA\r\n\r\n"};
  const s3::Request request = s3::request_of(message);
  EXPECT_EQ(request.body, "0\r\n0123456789");
  EXPECT_EQ(request.key, "a b+c");
  EXPECT_EQ(request.query, (std::map<std::string, std::string>{{"tagging", ""}, {"prefix", "d e"}}));
  EXPECT_THAT(request.headers, testing::IsEmpty());
  message.body = "ff\r\nshort\r\n0\r\n\r\n";
  EXPECT_THROW(s3::request_of(message), Doubt);
}

// One worker's buckets, and a client of them.
struct S3Client {
  S3Client() { buckets->begin(Stage::Run); }

  // Status 0 if there is no whole reply.
  http::Message ask(const std::string& method, const std::string& target, const std::string& body = "",
                    http::Fields headers = {}) const {
    headers.emplace_back("Authorization", buckets->environment().at("AWS_ACCESS_KEY_ID"));
    return http::ask(port(), {.method = method, .target = target, .headers = headers, .body = body})
        .value_or(http::Message());
  }
  int port() const { return static_cast<int>(open.port()); }

  std::string start_upload(const std::string& path, const http::Fields& headers = {}) const {
    const std::string reply = ask("POST", path + "?uploads", "", headers).body;
    const std::size_t start = reply.find("<UploadId>") + 10;
    return path + "?uploadId=" + reply.substr(start, reply.find('<', start) - start);
  }

  // Uploads it, and gives the body that completes the upload.
  std::string only_part(const std::string& upload, const std::string& content) const {
    return "<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>" +
           ask("PUT", upload + "&partNumber=1", content).header("ETag") + "</ETag></Part></CompleteMultipartUpload>";
  }

  void restore_from(const S3Client& other) const {
    open.settle();
    ASSERT_EQ(files.shell("rm -r dev; cp -a " + shell_quote((other.files / "dev").string()) + " .").status, 0);
    buckets->begin(Stage::Run);
  }

  Scratch files;
  std::unique_ptr<Endpoint> buckets =
      find_server_kind("s3")->make_endpoint({}, {.targets = {{"files", "s3://lake/orders"}}}, {.files = files.path()});
  mutable OpenEndpoint open{*buckets};
};

class S3Wire : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    NEEDS_TOOL(GetParam() == "MinIO" ? use_minio() : use_seaweedfs(),
               "no " + GetParam() + "; run ci/install-stacks.sh");
  }
};
INSTANTIATE_TEST_SUITE_P(Servers, S3Wire, testing::Values("SeaweedFS", "MinIO"),
                         [](const auto& each) { return each.param; });

TEST_P(S3Wire, AnyWorkerGetsTheSameObjectsFromTheSameFiles) {
  const S3Client one;
  const S3Client other;
  const std::string odd = "/lake/a%20%26%2B%25%C3%A9/x.csv";
  EXPECT_EQ(one.ask("PUT", odd, "id\n1\n", {{"x-amz-meta-day", "mon  day"}, {"x-amz-tagging", "a=b%20c"}}).status, 200);
  EXPECT_EQ(one.ask("PUT", "/lake/folder/").status, 200);
  EXPECT_EQ(one.ask("PUT", "/more").status, 200);
  EXPECT_EQ(one.ask("PUT", "/more/copy", "", {{"x-amz-copy-source", odd}}).status, 200);
  const std::string upload = one.start_upload("/lake/big");
  EXPECT_EQ(one.ask("POST", upload, one.only_part(upload, "parts")).status, 200);
  const std::string tag = one.ask("HEAD", "/lake/big").header("ETag");
  const std::string unfinished = one.start_upload("/lake/never");
  EXPECT_EQ(one.files.read("." + mirror_path_of("s3://more/copy")), "id\n1\n");

  EXPECT_EQ(other.ask("GET", odd).status, 404);
  EXPECT_THAT(other.ask("GET", "/").body, testing::AllOf(HasSubstr("<Name>lake<"), Not(HasSubstr("more<"))));
  other.ask("PUT", "/lake/big", "newer");
  other.ask("PUT", "/gone/key", "x");
  other.restore_from(one);
  EXPECT_EQ(other.ask("GET", "/lake?list-type=2").body, one.ask("GET", "/lake?list-type=2").body);
  one.buckets->settle();
  one.buckets->begin(Stage::Run);
  EXPECT_EQ(other.ask("HEAD", "/lake/big").header("ETag"), tag);
  EXPECT_EQ(other.ask("GET", "/lake/big").body, "parts");
  EXPECT_EQ(other.ask("HEAD", "/more/copy").header("x-amz-meta-day"), "mon  day");
  EXPECT_THAT(other.ask("GET", odd + "?tagging").body, HasSubstr("<Value>b c<"));
  EXPECT_EQ(other.ask("HEAD", "/lake/folder/").status, 200);
  EXPECT_EQ(other.ask("HEAD", "/gone/key").status, 404);
  EXPECT_EQ(one.ask("GET", unfinished).status, 404);

  EXPECT_EQ(other.ask("PUT", odd, "x", {{"If-None-Match", "*"}}).status, 412);
  const std::string keys = "<Object><Key>a &amp;+%é/x.csv</Key></Object><Object><Key>big</Key></Object>";
  EXPECT_EQ(other.ask("POST", "/lake?delete", "<Delete>" + keys + "</Delete>").status, 200);
  EXPECT_FALSE(std::filesystem::exists(other.files / ("." + mirror_path_of("s3://lake"))));
  EXPECT_EQ(other.ask("PUT", "/lake?versioning", "<VersioningConfiguration/>").status, 501);
  EXPECT_EQ(http::ask(other.port(), {.method = "GET", .target = "/lake"}).value().status, 403);
}

TEST_P(S3Wire, ConditionsHoldOnEveryKindOfWrite) {
  const S3Client client;
  const auto upload_in_parts = [&](const http::Fields& condition) {
    const std::string upload = client.start_upload("/lake/key");
    return client.ask("POST", upload, client.only_part(upload, "new"), condition).status;
  };
  const auto copy = [&](http::Fields condition) {
    condition.emplace_back("x-amz-copy-source", "lake/source");
    return client.ask("PUT", "/lake/key", "", condition).status;
  };
  const auto put = [&](const http::Fields& condition) {
    return client.ask("PUT", "/lake/key", "new", condition).status;
  };
  const std::string source = client.ask("PUT", "/lake/source", "new").header("ETag");
  for (const auto& write : std::vector<std::function<int(const http::Fields&)>>{put, copy, upload_in_parts}) {
    client.ask("DELETE", "/lake/key");
    EXPECT_EQ(write({{"If-Match", source}}), 404);
    EXPECT_EQ(write({{"If-None-Match", "*"}}), 200);
    const std::string tag = client.ask("PUT", "/lake/key", "old").header("ETag");
    EXPECT_EQ(write({{"If-None-Match", "*"}}), 412);
    EXPECT_EQ(write({{"If-None-Match", source}}), 501);
    EXPECT_EQ(write({{"If-Match", source}}), 412);
    EXPECT_EQ(client.ask("GET", "/lake/key").body, "old");
    EXPECT_EQ(write({{"If-Match", tag}}), 200);
    EXPECT_EQ(client.ask("GET", "/lake/key").body, "new");
  }

  const std::string past = "Thu, 01 Jan 2015 00:00:00 GMT";
  const std::string written = client.ask("HEAD", "/lake/source").header("Last-Modified");
  const std::string of_source = "x-amz-copy-source-if-";
  EXPECT_EQ(copy({{of_source + "match", "\"other\""}}), 412);
  EXPECT_EQ(copy({{of_source + "none-match", source}, {of_source + "modified-since", past}}), 412);
  EXPECT_EQ(copy({{of_source + "modified-since", written}}), 412);
  EXPECT_EQ(copy({{of_source + "unmodified-since", past}}), 412);
  EXPECT_EQ(copy({{of_source + "match", source}, {of_source + "unmodified-since", past}}), 200);
  EXPECT_EQ(client.ask("GET", "/lake/source", "", {{"If-None-Match", source}}).status, 304);
  EXPECT_EQ(client.ask("GET", "/lake/source", "", {{"If-Match", source}, {"Range", "bytes=1-"}}).body, "ew");

  EXPECT_EQ(client.ask("DELETE", "/lake/key", "", {{"If-Match", "\"other\""}}).status, 412);
  EXPECT_EQ(client.ask("DELETE", "/lake/key", "", {{"If-Match", source}}).status, 204);
  EXPECT_EQ(client.ask("DELETE", "/lake/key", "", {{"If-Match", "*"}}).status, 404);
  EXPECT_EQ(client.ask("DELETE", "/lake/key").status, 204);
  const auto delete_in_a_batch = [&](const std::string& tag) {
    return client
        .ask("POST", "/lake?delete", "<Delete><Object><Key>source</Key><ETag>" + tag + "</ETag></Object></Delete>")
        .body;
  };
  EXPECT_THAT(delete_in_a_batch("other"), HasSubstr("<Error><Key>source</Key><Code>PreconditionFailed<"));
  EXPECT_THAT(delete_in_a_batch(source), HasSubstr("<Deleted><Key>source<"));
  EXPECT_EQ(copy({}), 404);
}

TEST_P(S3Wire, EncryptionAndStorageClassAreKeptThroughAReset) {
  const S3Client one;
  const S3Client other;
  const std::string encryption = "x-amz-server-side-encryption";
  const http::Fields options = {{encryption, "aws:kms"},
                                {encryption + "-aws-kms-key-id", "key"},
                                {"x-amz-storage-class", "INTELLIGENT_TIERING"},
                                {"Content-Encoding", "gzip"}};
  const http::Fields own_key = {{encryption + "-customer-algorithm", "AES256"},
                                {encryption + "-customer-key-MD5", "a"}};
  EXPECT_EQ(one.ask("PUT", "/lake/put", "rows", options).header(encryption), "aws:kms");
  const std::string upload = one.start_upload("/lake/parts", options);
  const std::string parts = one.only_part(upload, "rows");
  const std::string completed = one.ask("POST", upload, parts).body;
  EXPECT_THAT(completed, HasSubstr("324569adb57d09dffc2ec7b4c40f2104-1"));
  EXPECT_EQ(one.ask("POST", upload, parts).body, completed);
  one.ask("PUT", "/lake/copy", "", {{"x-amz-copy-source", "lake/put"}});
  one.ask("PUT", "/lake/secret", "rows", own_key);
  one.ask("PUT", "/lake/cold", "rows");
  EXPECT_EQ(one.ask("PUT", "/lake/cold", "", {{"x-amz-copy-source", "lake/cold"}}).status, 400);
  one.ask("PUT", "/lake/cold", "", {{"x-amz-copy-source", "lake/cold"}, {"x-amz-storage-class", "GLACIER"}});
  EXPECT_EQ(one.ask("PUT", "/lake/bad", "", {{"x-amz-storage-class", "WARM"}}).status, 400);
  EXPECT_EQ(one.ask("PUT", "/lake/bad", "", {{encryption, "ROT13"}}).status, 400);

  other.restore_from(one);
  for (const S3Client* client : {&one, &other}) {
    for (const auto& [name, value] : options) {
      EXPECT_EQ(client->ask("HEAD", "/lake/put").header(name), value);
      EXPECT_EQ(client->ask("GET", "/lake/parts").header(name), value);
    }
    const http::Message copy = client->ask("GET", "/lake/copy");
    EXPECT_EQ(copy.body + copy.header(encryption) + copy.header("x-amz-storage-class"), "rowsAES256");
    EXPECT_EQ(client->ask("GET", "/lake/secret").status, 400);
    EXPECT_EQ(client->ask("GET", "/lake/secret", "", own_key).body, "rows");
    EXPECT_EQ(client->ask("HEAD", "/lake/cold").header("Content-Length"), "4");
    EXPECT_THAT(client->ask("GET", "/lake/cold").body, HasSubstr("InvalidObjectState"));
    EXPECT_THAT(client->ask("GET", "/lake?prefix=put").body, HasSubstr("<StorageClass>INTELLIGENT_TIERING<"));
  }
}

TEST_P(S3Wire, AListingIsInOrderInPagesAndHasNoEmptyFolder) {
  const S3Client client;
  for (const std::string key : {"a/1", "a/2", "a.b", "b%20c", "gone/1"}) client.ask("PUT", "/lake/" + key, "x");
  client.ask("DELETE", "/lake/gone/1");
  EXPECT_EQ(client.ask("HEAD", "/lake/a/").status, 404);
  const auto page = [&](const std::string& query) { return client.ask("GET", "/lake?delimiter=/&" + query).body; };
  EXPECT_THAT(page("list-type=2&max-keys=2"),
              testing::ContainsRegex("true</IsTruncated>.*Token>a%2F<.*<Key>a.b<.*<CommonPrefixes><Prefix>a/<"));
  for (const std::string rest : {"list-type=2&continuation-token=a%252F", "marker=a/", "versions&key-marker=a/"}) {
    EXPECT_THAT(page("encoding-type=url&" + rest),
                testing::AllOf(HasSubstr("<Key>b%20c<"), Not(HasSubstr("CommonPrefixes")), Not(HasSubstr("a.b"))));
  }
  EXPECT_THAT(page("prefix=a/"), testing::ContainsRegex("<Key>a/1<.*<Key>a/2<"));
  client.start_upload("/lake/begun");
  EXPECT_THAT(client.ask("GET", "/lake?uploads").body, HasSubstr("<Key>begun<"));
  EXPECT_EQ(client.ask("DELETE", "/lake").status, 409);
  EXPECT_EQ(client.ask("PUT", "/../key").status, 400);
}

TEST_P(S3Wire, ARequestFailsBeforeOrAfterItTookEffect) {
  const S3Client client;
  const auto outcome = [&](const std::string& method, const std::string& moment, Passage passage) {
    client.open.gate().listen([&](const Operation& point) {
      return point.path == moment + " " + method + " s3://lake/a" ? passage : Passage::Pass;
    });
    const int status = client.ask(method, "/lake/a", method == "PUT" ? "rows" : "").status;
    client.open.gate().listen(nullptr);
    const int afterwards = client.ask("HEAD", "/lake/a").status;
    return std::pair(status, afterwards);
  };
  EXPECT_EQ(outcome("PUT", "before", Passage::Drop), std::pair(0, 404));
  EXPECT_EQ(outcome("PUT", "before", Passage::Refuse), std::pair(503, 404));
  EXPECT_EQ(outcome("PUT", "after", Passage::Drop), std::pair(0, 200));
  EXPECT_EQ(outcome("GET", "during", Passage::Drop), std::pair(0, 200));
  EXPECT_EQ(outcome("DELETE", "after", Passage::Refuse), std::pair(503, 404));
}

}  // namespace
}  // namespace rerunproof::test
