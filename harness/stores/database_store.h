#pragma once

#include <map>
#include <string>

#include "stores/store.h"
#include "support/files.h"

namespace rerunproof {

// A database in one file, with its journals beside it.
class DatabaseStore : public Store {
 public:
  struct Located {
    std::filesystem::path file;
    bool may_change = false;           // If not, it has no journal to recover.
    std::shared_ptr<TempFolder> copy;  // Holds `file`, if the user's own needed recovery.
  };

  // `companions` maps each suffix, such as "-wal", to that file's role.
  DatabaseStore(std::string location, std::map<std::string, FileRole> companions)
      : location_(std::move(location)), companions_(std::move(companions)) {}

  std::string label() const override { return location_; }
  std::vector<std::string> paths() const override;
  FileRole role_of(const std::string& path) const override;
  // Follows the raw bytes of the database and its journals.
  std::unique_ptr<CrashView> follow(const std::filesystem::path& workspace) const override;

 protected:
  // Where to open the database. A symbolic link that leads out of a throwaway folder leads to a user's file.
  Located locate(const std::filesystem::path& root, Access access) const;

 private:
  std::string location_;
  std::map<std::string, FileRole> companions_;
};

}  // namespace rerunproof
