#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/exec/layout.h"
#include "sandbox/workspace/folder.h"
#include "stores/sql_tables.h"
#include "support/files.h"
#include "support/memo.h"

namespace rerunproof {

// Reads and changes the SQL databases of a world, on copies and on servers of its own. Safe to share between threads.
class Databases {
 public:
  using Work = std::function<void(const std::vector<SqlTable>&)>;

  // Those among the config's targets and sources, and `files`, which count as sources.
  Databases(const Config& config, std::shared_ptr<BlockStore> store, const std::vector<TargetSpec>& files);

  const std::vector<SqlDatabase>& all() const { return all_; }

  // A file that does not exist has no tables. These throw Doubt.
  void read(const Layout& layout, const World& world, const SqlDatabase& database, const Work& work);
  // The world after the work, which is done only once for the same content and `meaning`.
  WorldPtr changed(const Layout& layout, const World& world, const SqlDatabase& database, const Digest& meaning,
                   const Work& work);

 private:
  struct Content {
    std::vector<Tree> files;  // By SqlDatabase::paths.
    std::string saved;        // For a server.
  };

  std::size_t place_of(const Server* server) const;
  Content content_of(const Layout& layout, const World& world, const SqlDatabase& database) const;
  Content after(const Layout& layout, const World& world, const SqlDatabase& database, const Work& work);

  TempFolder scratch_;
  Folder copy_;
  TargetSet targets_;
  std::vector<SqlDatabase> all_;
  std::mutex mutex_;
  Memo<Content> changes_;
};

// The world after the harness itself has changed its files.
World with_other_files(const Layout& layout, const World& world, Tree tree);

// Null if there is none of that name, in any case.
const SqlTable* find_table(const std::vector<SqlTable>& tables, const std::string& name);

}  // namespace rerunproof
