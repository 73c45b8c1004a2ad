#include "stores/joint_reader.h"

#include <algorithm>

namespace rerunproof {

JointReader::JointReader(std::vector<Part> parts, Digest shared) : parts_(std::move(parts)), shared_(shared) {
  std::erase_if(parts_, [](const Part& part) { return !part.reader; });
  for (Part& part : parts_) {
    const std::vector<Table> own = part.reader->tables();
    // A database may have the name of another's schema.
    while (std::ranges::any_of(own, [&](const Table& table) { return tables_.contains(part.prefix + table.name); }))
      part.prefix += ".";
    for (const Table& table : own) tables_[part.prefix + table.name] = {part.reader.get(), table};
  }
}

std::vector<Table> JointReader::tables() {
  std::vector<Table> all;
  for (const auto& [name, found] : tables_) all.emplace_back(found.second).name = name;
  return all;
}

void JointReader::scan(const Table& table, RowSink& sink) {
  const auto& [reader, own] = tables_.at(table.name);
  reader->scan(own, sink);
}

Structure JointReader::structure() {
  Structure all;
  for (const auto& [prefix, reader] : parts_) {
    Structure own = reader->structure();
    const auto whole = [&prefix = prefix](const TableColumn& place) {
      return TableColumn{prefix + place.table, place.column};
    };
    for (const ShapePart& part : own.shape) all.shape.emplace_back(part).relation.insert(0, prefix);
    for (const ShapePart& part : own.standing_shape) all.standing_shape.emplace_back(part).relation.insert(0, prefix);
    for (const auto& entry : own.column_shape) all.column_shape.insert(entry)->second.relation.insert(0, prefix);
    for (const auto& [table, reason] : own.unread_tables) all.unread_tables[prefix + table] = reason;
    for (const auto& [table, key] : own.keys.unique) all.keys.unique.emplace(prefix + table, key);
    for (const auto& [from, to] : own.keys.references) all.keys.references.emplace(whole(from), whole(to));
    for (const auto& [place, is_drawn] : own.keys.is_drawn) all.keys.is_drawn[whole(place)] = is_drawn;
  }
  return all;
}

Digest JointReader::other_state() {
  DigestBuilder all;
  for (const Part& part : parts_) all.add(part.prefix).add(part.reader->other_state());
  return all.add(shared_).finish();
}

void JointReader::query(const Query& query, const ResultReceiver& receive) {
  std::optional<QueryFailed> first;
  // A stand-in must not answer for a table that another database has.
  for (const bool with_stand_ins : {false, true}) {
    for (const Part& part : parts_) {
      Query own{query.sql, query.timeout};
      for (const Table& table : query.stand_ins) {
        if (with_stand_ins && table.name.starts_with(part.prefix))
          own.stand_ins.emplace_back(table).name.erase(0, part.prefix.size());
      }
      bool has_started = false;
      try {
        return part.reader->query(own, [&](const std::vector<std::string>& columns) -> RowSink& {
          has_started = true;
          return receive(columns);
        });
      } catch (const QueryFailed& failure) {
        if (has_started) throw;
        if (!first || (first->lacks_table && !failure.lacks_table)) first = failure;
      }
    }
  }
  throw first.value_or(QueryFailed("the server has no database", true));
}

}  // namespace rerunproof
