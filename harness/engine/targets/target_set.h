#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compare/row_sketch.h"
#include "model/config.h"
#include "model/operation.h"
#include "model/state.h"
#include "servers/kind.h"
#include "stores/reading.h"

namespace rerunproof {

// An endpoint, with the addresses that lead to it.
struct Served {
  const ServerKind* kind = nullptr;
  Endpoint* endpoint = nullptr;
  unsigned port = 0;                   // As ServerSpec has it.
  std::vector<std::string> addresses;  // Those that the config names.
  bool takes_any = false;              // Any other address at which a client expects its kind.
  bool is_source = false;
};

// A target or source that takes SQL.
struct SqlDatabase {
  std::string name;  // A target's label, or a source's name.
  bool is_source = false;
  TableEditor* editor = nullptr;
  std::vector<std::string> paths;  // If it is files: the database, and then its journals.
  Server* server = nullptr;        // If it is not.
};

// All the targets of a config, with its metrics and watermark. One for each worker.
// A relation has its table's name; where there are several targets, TARGET/name. A metric has its own name.
class TargetSet {
 public:
  // `scratch` is an empty folder for the set's own use.
  TargetSet(const Config& config, const std::filesystem::path& scratch, const ServerContext& context,
            const ContentOf& content_of = {});
  ~TargetSet();

  // These take and give paths relative to the workspace.
  FileRole role_of(const std::string& path) const;
  bool may_read(const std::string& path) const;  // Whether a reader of any target could notice this regular file.
  std::string store_of(const std::string& path) const;  // The Store file that a Store, Journal or Index is part of.
  std::vector<std::string> paths() const;               // The files and folders that reading needs.

  // The targets and sources that are not files. They are read as they stand.
  const std::vector<Server*>& servers() const;
  // Those, and whatever else the pipeline reaches through a proxy.
  const std::vector<Endpoint*>& endpoints() const;
  const std::vector<Served>& served() const;
  std::vector<SqlDatabase> sql_databases() const;
  // Whether a client may come to one of them with TLS.
  bool needs_trust() const;

  // The rest take a throwaway folder that holds paths() and every other Journal file (SQLite's super-journals have
  // random names), and may change it, as recovery does.

  // A target that cannot be read gives State::unreadable, as does a metric or watermark query that fails, unless it
  // fails for a missing table and there is no ReadOptions::schema yet. A target that does not exist has no relations.
  State read(const std::filesystem::path& copy, const ReadOptions& options);

  // The rows behind one relation of that State, with the same columns. Visits nothing if there is no such relation.
  void scan(const std::filesystem::path& copy, const std::string& relation, const ReadOptions& options,
            const RowVisitor& visit, const RowSieve& sieve = {});

  // The relation's primary key or first unique index, if the store knows one.
  std::vector<std::string> key_of(const std::filesystem::path& copy, const std::string& relation);

  std::shared_ptr<const KnownSchema> schema(const std::filesystem::path& copy);

  // Starts to follow the live workspace, which it never changes.
  std::unique_ptr<CrashView> follow(const std::filesystem::path& workspace) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rerunproof
