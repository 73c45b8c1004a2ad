#pragma once

#include <gmock/gmock.h>

#include "engine/targets/target_set.h"
#include "model/error.h"
#include "model/text.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {

using Lines = std::vector<std::string>;

inline std::string line_of(const Row& row) {
  Lines cells;
  for (const Cell& cell : row) cells.push_back(display(cell));
  return join(cells, " ");
}

inline Lines lines_of(const std::vector<Row>& rows) {
  Lines lines;
  for (const Row& row : rows) lines.push_back(line_of(row));
  return lines;
}

// Reads the targets of `config` in a scratch folder.
class TargetTest : public testing::Test {
 protected:
  TargetSet& targets() { return set_.emplace(config, own_.path(), server_context); }
  State read() { return targets().read(folder.path(), options); }
  std::string why_unreadable() { return read().unreadable.value_or("readable"); }
  void learn_schema() { options.schema = targets().schema(folder.path()); }

  Lines relations() {
    const State state = read();
    EXPECT_EQ(state.unreadable, std::nullopt);
    Lines names;
    for (const auto& [name, relation] : state.relations) names.push_back(name);
    return names;
  }

  Lines rows(const std::string& relation) {
    std::vector<Row> found;
    targets().scan(folder.path(), relation, options, [&](const Lines&, const Row& row) { found.push_back(row); });
    std::sort(found.begin(), found.end(), sorts_before);
    return lines_of(found);
  }

  void shell(const std::string& script) {
    const Finished done = folder.shell(with_stacks(script));
    ASSERT_EQ(done.status, 0) << done.out << done.err;
  }
  void duckdb(const std::string& database, const std::string& sql) {
    folder.write(".script", "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;\n" + sql);
    shell("duckdb -bail -init /dev/null " + shell_quote(database) + " < .script");
  }
  void python(const std::string& script) {
    folder.write(".script", script);
    shell("python3 .script");
  }
  void pyiceberg(const std::string& script) {
    folder.write(".script", script);
    shell(with_pyiceberg("PYTHONPATH=" + shell_quote(SOURCE_DIR "/tests/targets") + " python3 -B .script"));
  }

  Scratch folder;
  Config config;
  ReadOptions options;
  ServerContext server_context;

 private:
  TempFolder own_;
  std::optional<TargetSet> set_;
};

}  // namespace rerunproof::test
