#include "sandbox/workspace/content_digest.h"
#include "tests/workspace/playground.h"

namespace rerunproof {
namespace {

struct LinkedFolder : testing::Test, test::Playground {
  void SetUp() override {
    for (const char* name : {"a", "b"}) std::filesystem::create_directory(at(name));
    for (const char* name : {"a/one", "other"}) put(name, "old\n");
    std::filesystem::create_hard_link(at("a/one"), at("b/two"));
    start = folder.capture();
    folder.restore(start);
  }
  Tree start;
};

TEST_F(LinkedFolder, IsNotScannedUnlessALinkIsTouched) {
  put("b/new", "new");
  put("other", "new");
  const Tree after = folder.capture({"b/new"});
  EXPECT_EQ(content(after, "b/new"), "new");
  EXPECT_EQ(content(after, "other"), "old\n") << "only a scan could have seen this";
}

TEST_F(LinkedFolder, ShowsAWriteUnderEveryNameEvenIfTheWrittenOneIsGone) {
  put("a/one", "new");
  ASSERT_EQ(::unlink(at("a/one").c_str()), 0);
  EXPECT_EQ(content(folder.capture({"a/one"}), "b/two"), "new\n");

  folder.restore(start);
  EXPECT_EQ(status("a/one").st_ino, status("b/two").st_ino);
  ASSERT_EQ(::rename(at("a").c_str(), at("moved").c_str()), 0);
  put("moved/one", "odd");
  std::filesystem::remove_all(at("moved"));
  EXPECT_EQ(content(folder.capture({"a", "moved", "moved/one"}), "b/two"), "odd\n");
}

TEST(ContentDigest, IsTheSameInATreeAndOnDiskAndTellsBytesApart) {
  test::Playground ground;
  std::set<Digest> seen;
  const std::string page(64 * 4096, 'x');
  for (const std::string& bytes : {std::string(), std::string("a"), std::string("a\0", 2), std::string(5000, '\0'),
                                   page, page + "y", "y" + page, page + page}) {
    write_file(ground.at("file"), bytes);
    const Digest digest = content_digest(ground.folder.capture().at("file"));
    EXPECT_EQ(content_digest(ground.at("file")), digest) << bytes.size();
    EXPECT_TRUE(seen.insert(digest).second) << bytes.size();
  }
  EXPECT_FALSE(content_digest(ground.at("absent")));
}

}  // namespace
}  // namespace rerunproof
