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

  std::string start_upload(const std::string& path) const {
    const std::string reply = ask("POST", path + "?uploads").body;
    const std::size_t start = reply.find("<UploadId>") + 10;
    return path + "?uploadId=" + reply.substr(start, reply.find('<', start) - start);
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

TEST(S3Wire, AnyWorkerGetsTheSameObjectsFromTheSameFiles) {
  NEEDS_MINIO();
  const S3Client one;
  const S3Client other;
  const std::string odd = "/lake/a%20%26%2B%25%C3%A9/x.csv";
  EXPECT_EQ(one.ask("PUT", odd, "id\n1\n", {{"x-amz-meta-day", "mon  day"}, {"x-amz-tagging", "a=b%20c"}}).status, 200);
  EXPECT_EQ(one.ask("PUT", "/lake/folder/").status, 200);
  EXPECT_EQ(one.ask("PUT", "/more").status, 200);
  EXPECT_EQ(one.ask("PUT", "/more/copy", "", {{"x-amz-copy-source", odd}}).status, 200);
  const std::string upload = one.start_upload("/lake/big");
  const std::string part = one.ask("PUT", upload + "&partNumber=1", "parts").header("ETag");
  const std::string list = "<Part><PartNumber>1</PartNumber><ETag>" + part + "</ETag></Part>";
  EXPECT_EQ(one.ask("POST", upload, "<CompleteMultipartUpload>" + list + "</CompleteMultipartUpload>").status, 200);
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

TEST(S3Wire, ARequestFailsBeforeOrAfterItTookEffect) {
  NEEDS_MINIO();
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
