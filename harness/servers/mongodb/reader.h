#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "servers/mongodb/content.h"
#include "stores/store.h"

// A collection is a relation, whose columns are the top-level fields of its documents.
namespace rerunproof::mongodb {

// An ObjectId starts with the time at which it was made. One from this period is taken to differ from run to run, and
// any other to have come with the data.
struct Period {
  std::chrono::sys_seconds start;
  std::chrono::sys_seconds end;
};

// Relations are named database.collection.
std::unique_ptr<Reader> read_throwaway(Content content, Period generated);

// If the connection string names a database, relations have the names of its collections. An _id that holds only
// ObjectIds is left out, unless a document refers to one, since another store would have no such column.
std::unique_ptr<Reader> read_live(const std::string& dsn);

}  // namespace rerunproof::mongodb
