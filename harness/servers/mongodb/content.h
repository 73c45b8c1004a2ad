#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/digest.h"
#include "servers/mongodb/connection.h"

// What a server holds, as a value in memory.
namespace rerunproof::mongodb {

// Documents, one after another. Equal ones are kept once, so the many states of a run share most of theirs.
struct Chunk {
  std::string documents;
  Digest digest;
};

struct Collection {
  std::string type;                  // collection, view or timeseries
  std::string options;               // As `create` takes them.
  std::vector<std::string> indexes;  // As `createIndexes` takes them, but for the one on _id.
  std::vector<std::shared_ptr<const Chunk>> chunks;

  std::vector<std::string_view> documents() const;  // In the order in which they are stored.
  Digest definition() const;
};

struct Namespace {
  std::string database;
  std::string collection;

  std::string text() const { return database + "." + collection; }
  // The users or the roles, which the server keeps in collections that cannot be dropped.
  bool holds_accounts() const;
  auto operator<=>(const Namespace&) const = default;
};

using Content = std::map<Namespace, Collection>;

// Of the exact bytes, except for the measurements of a time series, which have no order.
Digest digest_of_content(const Content& content);

// The collections of one database, or of all if `database` is empty, with no documents.
Content read_definitions(Connection& connection, const std::string& database);
void read_documents(Connection& connection, const Namespace& name, Collection& collection);

// Takes a server from one content to another.
void change_content(Connection& connection, const Content& present, const Content& wanted);

}  // namespace rerunproof::mongodb
