#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/exec/databases.h"
#include "engine/exec/parquet_inputs.h"
#include "scenarios/records/cut/feed.h"

namespace rerunproof {

// What the config's `cut` and `start` do. The cut rows become the batches' inputs, which exist only in snapshots, and
// a batch is delivered from its input. So a generated or edited batch is delivered as a sample is. Safe to share
// between threads.
class CutRows {
 public:
  // `file` is the content of CutSpec::file. Throws UsageError if that cannot be cut.
  CutRows(const Config& config, std::shared_ptr<BlockStore> store, std::string file);

  // The world before the first batch, from the one that `setup` left. The first call reads the tables' rows.
  // Throws UsageError and Doubt.
  WorldPtr start(const Layout& layout, WorldPtr world);

  // By batch id. Those of tables are there only after start().
  const std::map<std::string, Tree>& samples() const { return samples_; }

  // The world once these inputs have been delivered in turn. `is_new` says that the last has not been yet.
  // Throws Doubt if the database refuses its rows.
  WorldPtr delivered(const Layout& layout, const WorldPtr& world, const std::vector<Tree>& inputs, bool is_new);

 private:
  void read_tables(const Layout& layout, const World& world);
  void make_samples();
  std::string text_of(const Tree& input, const records::Feed& feed) const;
  Tree file_holding(const records::Table& table) const;
  void insert_last(const std::vector<Tree>& inputs, const std::vector<SqlTable>& tables) const;

  const Config& config_;
  std::shared_ptr<BlockStore> store_;
  std::string file_;
  ParquetInputs parquet_;
  std::mutex mutex_;
  std::optional<Databases> databases_;
  const SqlDatabase* source_ = nullptr;
  std::vector<records::Feed> feeds_;
  std::map<std::string, Tree> samples_;
  Memo<Tree> grown_files_;
};

}  // namespace rerunproof
