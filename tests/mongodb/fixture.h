#pragma once

#include <gmock/gmock.h>

#include "tests/support/own_network.h"
#include "tests/targets/mongodb_server.h"

namespace rerunproof::test {

class WithMongodb : public testing::Test {
 protected:
  void SetUp() override {
    static const bool is_alone = enter_own_network();
    NEEDS_TOOL(is_alone, "this machine allows no network namespace");
    NEEDS_TOOL(MongodbServer::is_installed(), "no mongod or pymongo; run ci/install-stacks.sh");
  }

  Scratch folder;
};

}  // namespace rerunproof::test
