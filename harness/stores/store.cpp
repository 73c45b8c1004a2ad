#include "stores/store.h"

#include "model/text.h"
#include "stores/sqlite/query.h"

namespace rerunproof {

std::vector<TablePart> Reader::split(const Table& table, unsigned /*count*/) {
  return {[this, table](RowSink& sink) { scan(table, sink); }};
}

void Reader::query(const Query& query, const ResultReceiver& receive) { sqlite::query_copies(*this, query, receive); }

std::vector<std::string> made_unique(std::vector<std::string> names) {
  std::set<std::string> seen;
  for (std::string& name : names) {
    const std::string given = name;
    for (int count = 2; !seen.insert(name).second; ++count) name = given + ":" + std::to_string(count);
  }
  return names;
}

std::string quote_name(const std::string& name) { return '"' + replace_all(name, "\"", "\"\"") + '"'; }

}  // namespace rerunproof
