#include "scenarios/records/answer/answer.h"

#include <gtest/gtest.h>

namespace rerunproof::records {
namespace {

TEST(PlainForm, ReadsACommaAsItsColumnDoes) {
  const auto plain = [](bool has_decimal_comma, std::string_view text) {
    return plain_form({.has_decimal_comma = has_decimal_comma}, text);
  };
  EXPECT_EQ(plain(false, "1,200"), "1200");
  EXPECT_EQ(plain(false, "1,200.50"), "1200.5");
  EXPECT_EQ(plain(false, "1.200"), "1.2");
  EXPECT_EQ(plain(true, "1,200"), "1.2");
  EXPECT_EQ(plain(true, "1.200,00"), "1200");
  EXPECT_EQ(plain(true, "1.20"), "1.2");
  EXPECT_EQ(plain(false, "007"), "7");
  EXPECT_EQ(plain(false, "A,b"), "a,b");
}

}  // namespace
}  // namespace rerunproof::records
