#include "servers/mongodb/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "model/text.h"
#include "servers/mongodb/cells.h"

namespace rerunproof::mongodb {
namespace {

constexpr const char* kId = "_id";
constexpr std::size_t kIdDigits = 24;

using Relations = std::map<std::string, Collection>;

void visit_leaves(const Field& field, const std::function<void(const Field&)>& visit) {
  if (field.type() != BSON_TYPE_DOCUMENT && field.type() != BSON_TYPE_ARRAY) return visit(field);
  for (const Field& item : fields_of(field.document())) visit_leaves(item, visit);
}

bool is_from(const Period& period, const Field& field) {
  if (field.type() != BSON_TYPE_OID) return false;
  const std::chrono::sys_seconds made(std::chrono::seconds(bson_oid_get_time_t(bson_iter_oid(field.get()))));
  return made >= period.start && made <= period.end;
}

// Finds the generated ObjectIds, and the columns that have one, at any depth, as itself or as a string.
Keys find_ids(const Relations& relations, const Period& generated) {
  Keys keys;
  std::unordered_map<std::string, std::vector<const std::string*>> owners;
  for (const auto& [name, collection] : relations) {
    for (const std::string_view document : collection.documents()) {
      const Field id = field_of(document, kId);
      const bool is_generated = is_from(generated, id);
      keys.is_drawn.try_emplace({name, kId}, true).first->second &= is_generated;
      if (is_generated) owners[object_id_text(id)].push_back(&name);
    }
  }
  for (const auto& [name, collection] : relations) {
    for (const std::string_view document : collection.documents()) {
      for (const Field& field : fields_of(document)) {
        visit_leaves(field, [&, &name = name](const Field& leaf) {
          const bool is_generated = is_from(generated, leaf);
          if (!is_generated && leaf.text().size() != kIdDigits) return;
          const std::string id = is_generated ? object_id_text(leaf) : std::string(leaf.text());
          const auto owner = owners.find(id);
          if (!is_generated && owner == owners.end()) return;
          keys.ids.insert(id);
          std::set<TableColumn>& parents = keys.mentions[{name, std::string(field.name())}];
          if (owner == owners.end() || (field.name() == kId && field.type() == BSON_TYPE_OID)) return;
          for (const std::string* table : owner->second) parents.insert({*table, kId});
        });
      }
    }
  }
  return keys;
}

std::vector<std::string> indexed_fields(std::string_view index) {
  std::vector<std::string> names;
  for (const Field& field : fields_of(field_of(index, "key").document())) names.emplace_back(field.name());
  return names;
}

Digest digest_of_definition(std::string_view document, Builder::Names except) {
  const std::string kept = Builder().fields(document, except).finish();
  Digest sum;
  for (const Field& field : fields_of(kept)) sum += digest_of(json_of(Builder().field(field.name(), field).finish()));
  return sum;
}

class ContentReader : public Reader {
 public:
  ContentReader(Content&& content, bool names_databases, Period generated) : exact_(digest_of_content(content)) {
    for (auto& [name, collection] : content) {
      if (!name.holds_accounts()) {
        relations_[names_databases ? name.text() : name.collection] = std::move(collection);
        continue;
      }
      for (const std::string_view account : collection.documents())
        accounts_ += digest_of_definition(account, {"userId", "credentials"});
    }
    keys_ = find_ids(relations_, generated);
  }

  void leave_out_unused_ids() {
    for (const auto& [place, is_drawn] : keys_.is_drawn) {
      const auto refers_to_it = [&place = place](const auto& mention) { return mention.second.contains(place); };
      if (is_drawn && std::ranges::none_of(keys_.mentions, refers_to_it)) without_ids_.insert(place.table);
    }
    keys_ = {};
  }

  std::vector<Table> tables() override {
    if (tables_) return *tables_;
    tables_.emplace();
    for (const auto& [name, collection] : relations_) {
      std::set<std::string, std::less<>> columns;
      for (const std::string_view document : collection.documents()) {
        for (const Field& field : fields_of(document)) {
          if (!columns.contains(field.name())) columns.emplace(field.name());
        }
      }
      if (without_ids_.contains(name) && columns.size() > 1) columns.erase(kId);
      tables_->push_back({.name = name,
                          .columns = {columns.begin(), columns.end()},
                          .key = std::vector<std::string>(columns.count(kId), kId),
                          .definition = collection.definition().hex(),
                          .kind = collection.type == "view" ? Table::Kind::View : Table::Kind::Data});
    }
    return *tables_;
  }

  void scan(const Table& table, RowSink& sink) override {
    RowBuffer row(table.columns.size());
    for (const std::string_view document : relations_.at(table.name).documents()) {
      row.clear();
      for (const Field& field : fields_of(document)) {
        const auto column = std::ranges::lower_bound(table.columns, field.name(), std::less<>());
        if (column != table.columns.end() && *column == field.name())
          set_cell(row, column - table.columns.begin(), field);
      }
      sink.add(row.values());
    }
  }

  Structure structure() override {
    Structure structure{.keys = keys_};
    for (const Table& table : tables()) {
      const Collection& collection = relations_.at(table.name);
      const Digest options = digest_of_definition(collection.options, {});
      if (table.kind == Table::Kind::View) {
        structure.standing_shape.push_back({table.name, "view " + table.name, options});
      } else if (collection.options != kEmptyDocument) {
        structure.shape.push_back({table.name, "set of collection options", options});
      }
      if (!table.key.empty()) structure.keys.unique.emplace(table.name, table.key);
      for (const std::string& index : collection.indexes) add_index(table, index, structure);
    }
    return structure;
  }

  Digest other_state() override { return accounts_; }
  // Cells do not show the order of fields, or each difference of type.
  Digest varying_state() override { return exact_; }

 private:
  static void add_index(const Table& table, std::string_view index, Structure& structure) {
    const std::vector<std::string> fields = indexed_fields(index);
    const bool is_unique = field_of(index, "unique").is_true();
    structure.shape.push_back({table.name, fmt::format("{}index ({})", is_unique ? "unique " : "", join(fields, ", ")),
                               digest_of_definition(index, {"name", "v", "background"})});
    const auto is_column = [&](const std::string& field) { return std::ranges::count(table.columns, field) > 0; };
    if (is_unique && !field_of(index, "partialFilterExpression") && !field_of(index, "sparse").is_true() &&
        std::ranges::all_of(fields, is_column))
      structure.keys.unique.emplace(table.name, fields);
  }

  Digest exact_;
  Relations relations_;
  Digest accounts_;
  Keys keys_;
  std::set<std::string> without_ids_;
  std::optional<std::vector<Table>> tables_;
};

}  // namespace

std::unique_ptr<Reader> read_throwaway(Content content, Period generated) {
  return std::make_unique<ContentReader>(std::move(content), true, generated);
}

std::unique_ptr<Reader> read_live(const std::string& dsn) {
  Connection connection(dsn);
  const std::string database = database_in(dsn);
  Content content = read_definitions(connection, database);
  std::erase_if(content, [](const auto& each) { return each.first.holds_accounts(); });
  for (auto& [name, collection] : content) read_documents(connection, name, collection);
  constexpr Period kAnyTime = {std::chrono::sys_seconds::min(), std::chrono::sys_seconds::max()};
  auto reader = std::make_unique<ContentReader>(std::move(content), database.empty(), kAnyTime);
  reader->leave_out_unused_ids();
  return reader;
}

}  // namespace rerunproof::mongodb
