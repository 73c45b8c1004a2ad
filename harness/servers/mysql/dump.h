#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "servers/mysql/catalog.h"

// A server's content as statements. A copy of its files would need a restart, which lowers AUTO_INCREMENT counters and
// empties MEMORY tables.
namespace rerunproof::mysql {

struct TableDump {
  std::string definition;          // With its counter. Empty for one of the server's own, such as that of its users.
  std::vector<std::string> parts;  // Files that hold an INSERT each, and are named by their content.

  bool operator==(const TableDump&) const = default;
};

struct Dump {
  std::map<std::string, std::string> databases;  // The statement that makes each.
  std::map<TableName, TableDump> tables;
  // The server keeps views and triggers as text files. No statement could make one whose table has gone.
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> settings;  // Those that have been changed.

  bool operator==(const Dump&) const = default;
};

// Reads and writes the content of one server. Its members throw SqlError.
class Dumper {
 public:
  // `data` is the server's own folder. The server must be as it was installed.
  Dumper(Connection& connection, std::filesystem::path data, std::filesystem::path parts);

  // These read what is committed.
  void read_objects(Connection& connection, Dump& dump) const;
  void read_tables(Connection& connection, const Catalog& catalog, Dump& dump) const;

  // Changes only what differs. No client may be connected. Throws Doubt if the server does not take a table as it was.
  void restore(Connection& connection, Dump current, const Dump& wanted) const;

  const Scope& scope() const { return scope_; }

 private:
  std::vector<std::string> write_parts(Connection& connection, const Stored& table) const;
  void restore_table(Connection& connection, const TableName& name, const TableDump& table) const;
  void restore_settings(Connection& connection, const Dump& current, const Dump& wanted) const;

  std::filesystem::path data_;
  std::filesystem::path parts_;
  Scope scope_;
  Catalog server_tables_;  // Those that hold users, routines and the like.
  std::map<std::string, std::string> first_settings_;
};

}  // namespace rerunproof::mysql
