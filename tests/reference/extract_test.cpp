#include "manifest.h"
#include "sha256.h"
#include "tests/reference/pipeline.h"

namespace reference {
namespace {

const std::string kExtractedOrder = order(1, 1, "03-01T08", 100);

TEST(ReferenceExtract, Sha256MatchesThePublishedVector) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(ReferenceExtract, ManifestDescribesEachFile) {
  Pipeline pipeline;
  const Manifest manifest = read_manifest(pipeline.stage("a", kExtractedOrder + kExtractedOrder).raw);
  ASSERT_EQ(manifest.files.size(), 2U);
  EXPECT_EQ(manifest.batch, "a");
  EXPECT_EQ(manifest.files[0].rows, 0U);
  EXPECT_EQ(manifest.files[1].dataset, "orders");
  EXPECT_EQ(manifest.files[1].rows, 2U);
  EXPECT_EQ(manifest.files[1].bytes, 2 * kExtractedOrder.size());
  EXPECT_EQ(manifest.files[1].sha256, sha256(kExtractedOrder + kExtractedOrder));
}

TEST(ReferenceExtract, RefusesAnExistingAttemptAndLeavesItAlone) {
  Pipeline pipeline;
  const Options options = pipeline.stage("a", kExtractedOrder);
  pipeline.folder.write("source/orders.jsonl", "");
  EXPECT_THAT([&] { extract(options); }, FailsWith(Status::Usage, "never reused"));
  EXPECT_EQ(pipeline.folder.read("attempt-1/orders/part-00000.jsonl"), kExtractedOrder);
}

TEST(ReferenceExtract, ASourceSavedOnWindowsHasTheSameFingerprint) {
  Pipeline pipeline;
  const std::string line = kExtractedOrder.substr(0, kExtractedOrder.size() - 1);
  EXPECT_EQ(fingerprint_of(read_manifest(pipeline.stage("a", "\xEF\xBB\xBF" + line + "\r\n\r\n " + line).raw)),
            fingerprint_of(read_manifest(pipeline.stage("a", kExtractedOrder + kExtractedOrder).raw)));
}

TEST(ReferenceExtract, ABadLineIsNamedAndNoManifestIsWritten) {
  Pipeline pipeline;
  EXPECT_THAT([&] { pipeline.stage("a", kExtractedOrder + "{\"order_id\":\n"); },
              FailsWith(Status::InvalidBatch, "orders.jsonl:2: not a JSON object"));
  EXPECT_FALSE(std::filesystem::exists(pipeline.folder / "attempt-1/manifest.json"));
  EXPECT_THAT([&] { pipeline.stage("a", std::string(kMaxLineBytes + 1, '[')); },
              FailsWith(Status::InvalidBatch, "orders.jsonl:1: the line is over 1 MiB"));
}

TEST(ReferenceExtract, LinesSpanningReadsStayWhole) {
  Pipeline pipeline;
  std::string orders;
  for (int id = 0; id < 700; ++id) orders += order(id, 1, "03-01T08", id);
  pipeline.stage("a", orders);
  EXPECT_EQ(pipeline.folder.read("attempt-1/orders/part-00000.jsonl"), orders);
}

}  // namespace
}  // namespace reference
