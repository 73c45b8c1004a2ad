#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compare/row_sketch.h"
#include "compare/value.h"
#include "model/config.h"
#include "model/error.h"
#include "servers/server.h"
#include "stores/reading.h"
#include "stores/sql_tables.h"
#include "stores/structure.h"

// What a kind of target implements. Masks, fingerprints, metrics and diffs are built on top, once, for all kinds.
// To add one, write a Store and list it in store_kinds.cpp. compare/value.h says what its cells must become.
namespace rerunproof {

// The stored data is damaged or torn: a reader would fail too. Any other trouble is a plain Doubt.
struct Unreadable : Doubt {
  using Doubt::Doubt;
};

// A metric or watermark query was refused, failed or ran out of time.
struct QueryFailed : Doubt {
  explicit QueryFailed(const std::string& message, bool missing = false) : Doubt(message), lacks_table(missing) {}
  bool lacks_table;
};

struct Table {
  enum class Kind {
    Data,      // A relation.
    Internal,  // The store's own rows, such as counters: scanned, but only for State::whole.
    View,      // Never scanned; there for queries.
  };

  std::string name;
  std::vector<std::string> columns;  // In the order of the cells of its rows.
  std::vector<std::string> key;      // The primary key or first unique index, if any.
  std::string definition;            // The statement that makes it, if any. Part of State::whole.
  Kind kind = Kind::Data;
};

struct Query {
  std::string sql;
  Duration timeout;
  // Tables that this target has in some other state. One that is missing here, or is empty and lacks columns, is to
  // be queried as an empty table of this shape.
  std::vector<Table> stand_ins;
};

// Given a result's column names, returns where its rows go. Called once, and only if the query can start.
using ResultReceiver = std::function<RowSink&(const std::vector<std::string>& columns)>;

// Scans some of a table's rows. Parts may run at the same time, each on a thread of its own.
using TablePart = std::function<void(RowSink&)>;

// One look at a target, whose content does not change meanwhile. Any member may throw Unreadable.
class Reader {
 public:
  virtual ~Reader() = default;

  // In an order that follows from the content alone. None if the target does not exist.
  virtual std::vector<Table> tables() = 0;
  virtual void scan(const Table& table, RowSink& sink) = 0;

  // Up to `count` parts that together give the rows of scan(). By default there is one.
  virtual std::vector<TablePart> split(const Table& table, unsigned count);

  // The numbers that the store gives a table's rows, where a pipeline could ask for them. Part of State::databases.
  virtual Digest row_numbers(const Table& /*table*/) { return {}; }

  // Whether scan() gives rows in an order that the store keeps, and that a pipeline would meet too.
  virtual bool keeps_row_order() const { return true; }

  // Keys, indexes, views, marker files, and whatever could not be read. No checksum covers these.
  virtual Structure structure() { return {}; }

  // Looks for damage that scanning the tables does not meet.
  virtual void verify() {}

  // Whatever else a pipeline could find: indexes, triggers, sequences, version numbers.
  virtual Digest other_state() { return {}; }

  // What a Store file holds besides, and that is new on each run, such as file names. Part of State::databases alone.
  virtual Digest varying_state() { return {}; }

  // Runs one read-only statement, or throws QueryFailed. By default it runs in SQLite, over copies of the tables.
  virtual void query(const Query& query, const ResultReceiver& receive);
};

enum class Access {
  Throwaway,  // The files are a copy, which recovery may change.
  Untouched,  // The files are the user's: nothing may be changed or left beside them.
};

class Store {
 public:
  virtual ~Store() = default;

  // What stands before the slash in TARGET/name, and in messages. Never a password.
  virtual std::string label() const = 0;

  // `root` is the folder that a relative location starts from. A store that is not files ignores both arguments.
  virtual std::unique_ptr<Reader> open(const std::filesystem::path& root, Access access) = 0;

  // For a store that is files; see TargetSet.
  virtual std::vector<std::string> paths() const { return {}; }
  virtual FileRole role_of(const std::string& /*path*/) const { return FileRole::None; }
  // For a regular file under paths(): false if no reader would notice it.
  virtual bool may_read(const std::string& /*path*/) const { return true; }
  // Null if it has no Store file.
  virtual std::unique_ptr<CrashView> follow(const std::filesystem::path& /*workspace*/) const { return nullptr; }

  // For a store that is not.
  virtual Server* server() { return nullptr; }

  // For one that takes SQL.
  virtual TableEditor* editor() { return nullptr; }
};

struct StoreContext {
  std::filesystem::path scratch;  // An empty folder for this store alone.
  ServerContext server;           // Its `run` is empty under `checksum` and `diff`, where no pipeline runs.
  // The config's folder, for a store whose files hold absolute paths. Empty if each is opened where it stands.
  std::filesystem::path folder = {};
  ContentOf content_of = {};  // Empty under `checksum` and `diff`.
};

// Numbers each name that comes again, so that no column is lost: a, a:2.
std::vector<std::string> made_unique(std::vector<std::string> names);

// A name in double quotes, as standard SQL reads it.
std::string quote_name(const std::string& name);

}  // namespace rerunproof
