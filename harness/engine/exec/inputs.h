#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/exec/parquet_inputs.h"
#include "engine/exec/world.h"
#include "model/scenario.h"
#include "sandbox/workspace/folder.h"

namespace rerunproof {

class CutRows;
class Layout;

// The batches' inputs, and what can be done to them. Everything here works on snapshots, not on disk.
class Inputs {
 public:
  // Reads the config's inputs. `project` is the snapshot of the config's folder.
  Inputs(const Config& config, std::shared_ptr<BlockStore> store, Tree project);

  // The project as a pipeline first finds it: no batch's turn has come.
  Tree project_without_inputs() const;

  // As CutRows has them, for any config.
  WorldPtr start(const Layout& layout, WorldPtr after_setup) const;
  WorldPtr delivered(const Layout& layout, const WorldPtr& world, const std::vector<Tree>& inputs, bool is_new) const;

  // Where the input appears in the workspace. One from outside the config's folder gets a place inside.
  std::string place_of(const std::string& input) const;

  // Nothing if the batch's edit finds nothing to change. Throws UsageError if its sample is no longer in the config.
  std::optional<Tree> content_of(const Batch& batch) const;

  // A Parquet file is given as JSON Lines, and Batch::files holds one so.
  Files sample_files(const std::string& id, std::uint64_t limit) const;
  Digest digest() const;

  // What Damage::file counts in an input or an attempt, as paths below it: the files that the manifest names, or with
  // no manifest those that are not hidden. A single file gives one empty path.
  std::vector<std::string> data_files(const Tree& input) const;

  // Nothing if there is nothing of that kind to damage. The result is absent if it was one file, now deleted.
  std::optional<Tree> damaged(const Tree& input, const Damage& damage) const;

 private:
  const Tree& sample(const std::string& id) const;
  Tree with_files(Tree input, const Files& files) const;
  Tree sealed(const Tree& input) const;

  const Config& config_;
  std::shared_ptr<BlockStore> store_;
  Tree project_;
  std::map<std::string, Tree> samples_;
  std::shared_ptr<const ParquetInputs> parquet_;
  std::shared_ptr<CutRows> cut_;
};

// `folder/below`, or `folder` if `below` is empty.
std::string path_below(const std::string& folder, const std::string& below);

}  // namespace rerunproof
