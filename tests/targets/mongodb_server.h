#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>

#include "model/error.h"
#include "model/text.h"
#include "servers/relay/sockets.h"
#include "servers/throwaway/server_folder.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {

// A MongoDB server as a user has one: on its own, on a loopback port, and with a login.
class MongodbServer {
 public:
  static constexpr const char* kPassword = "hunter2-Tr0ub4dor";

  static bool is_installed() {
    return (find_program("mongod") || use_programs_of("mongodb", "mongod")) &&
           Scratch().shell("python3 -c 'import pymongo'").status == 0;
  }

  MongodbServer() {
    folder_.start(
        fmt::format(R"("$1/mongod" --dbpath data --logpath log --bind_ip 127.0.0.1 --port {} --nounixsocket )"
                    "--auth --wiredTigerCacheSizeGB 0.25 --setParameter diagnosticDataCollectionEnabled=false",
                    port()),
        "KILL", [this] {
          if (!wire::connect_to(port())) throw Doubt("it does not listen");
        });
    python(fmt::format("mongodb://127.0.0.1:{}/admin", port()),
           fmt::format("db.command('createUser', 'etl', pwd='{}', roles=['root'])", kPassword));
  }

  int port() const { return port_.number(); }
  std::string dsn() const {
    return fmt::format("mongodb://etl:{}@127.0.0.1:{}/shop?authSource=admin", kPassword, port());
  }

  // What a Python script prints, in which `db` is the database shop.
  std::string ask(const std::string& script) const { return python(dsn(), script); }

  void clear() { ask("db.orders.drop()"); }
  void store(const std::string& /*sql*/, const std::string& json_lines) {
    scripts_.write("rows", json_lines);
    ask("import json; db.orders.insert_many(map(json.loads, open('rows', encoding='utf-8')))");
  }

 private:
  std::string python(const std::string& uri, const std::string& script) const {
    scripts_.write("script",
                   fmt::format("import pymongo\ndb = pymongo.MongoClient('{}').get_database()\n{}", uri, script));
    const Finished done = scripts_.shell("python3 script");
    EXPECT_EQ(done.status, 0) << done.err;
    return std::string(trim(done.out));
  }

  Scratch scripts_;
  wire::ReservedPort port_;
  ServerFolder folder_{{.name = "mongodb", .programs = find_program("mongod").value().parent_path()}};
};

}  // namespace rerunproof::test
