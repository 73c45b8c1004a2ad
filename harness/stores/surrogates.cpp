// A surrogate's value means nothing, so its cell says only whether it is unique. A cell that refers to one becomes the
// name of the row that has that value: the row's natural key where that tells it from all others, so that an update of
// the row is no change in those that point to it, and otherwise a hash of all that is compared of the row.
#include "stores/surrogates.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "model/text.h"
#include "stores/implied_references.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t kMostIndexedRows = 20'000'000;
constexpr std::size_t kLongestShownName = 80;

class VisitingSink : public RowSink {
 public:
  explicit VisitingSink(std::function<void(std::span<const Value>)> visit) : visit_(std::move(visit)) {}
  void add(std::span<const Value> row) override { visit_(row); }

 private:
  std::function<void(std::span<const Value>)> visit_;
};

std::size_t position_of(const Names& columns, const std::string& column) {
  return static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
}

bool has_name(const Names& names, const std::string& wanted) {
  return std::ranges::any_of(names, [&](const std::string& name) { return lower_case(name) == lower_case(wanted); });
}

std::string text_of(const Value& value) {
  Cell cell;
  assign(cell, value);
  return display(cell);
}

bool is_compared_by_value(const ColumnRules& rules, const std::string& column) {
  return !rules.masked.contains(column) && !rules.clocks.contains(column);
}

// The rows that have one value of a surrogate.
struct Holders {
  std::uint64_t count = 0;
  Digest rows;
  std::string name;
};
using Index = std::unordered_map<std::string, Holders>;

Index index_by(const std::string& column, const Names& columns, const RowFeed& rows, ColumnRules rules,
               const Names& naming) {
  rules.masked.insert(column);
  for (const auto& [name, relative] : rules.tolerance) rules.masked.insert(name);
  const Projection compared(columns, rules.masked);
  const std::size_t position = position_of(columns, column);
  Recoder recode(columns, rules);
  RowHasher hash;
  Index index;
  VisitingSink sink([&](std::span<const Value> stored) {
    if (stored[position].type == Value::Type::Null) return;
    if (index.size() == kMostIndexedRows)
      throw Doubt(fmt::format("the surrogate column {} has more than {} values", column, kMostIndexedRows));
    const std::span<const Value> row = recode(stored);
    Holders& holders = index[text_of(stored[position])];
    ++holders.count;
    holders.rows += hash(row, compared.positions);
    Names cells;
    for (const std::string& name : naming) cells.push_back(text_of(row[position_of(columns, name)]));
    holders.name = join(cells, ", ");
    if (holders.name.size() > kLongestShownName) holders.name = digest_of(holders.name).hex();
  });
  rows(sink);
  return index;
}

using Labels = std::unordered_map<std::string, std::string>;

Recoding by_labels(std::shared_ptr<const Labels> labels, std::string otherwise) {
  return [labels = std::move(labels),
          otherwise = std::make_shared<const std::string>(std::move(otherwise))](const Value& value) {
    const auto found = labels->empty() ? labels->end() : labels->find(text_of(value));
    return text_value(found == labels->end() ? *otherwise : found->second);
  };
}

std::string with_words_replaced(std::string_view text, const std::function<std::string(std::string)>& replace) {
  const auto is_of_a_word = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  std::string replaced;
  for (auto rest = text.begin(); rest != text.end();) {
    const auto start = std::find_if(rest, text.end(), is_of_a_word);
    replaced.append(rest, start);
    rest = std::find_if_not(start, text.end(), is_of_a_word);
    replaced += replace({start, rest});
  }
  return replaced;
}

std::string short_hex(const Digest& digest) { return fmt::format("{:016x}", digest.high); }

// The fewest of the first `candidates` that tell all the rows apart. None if even all of them do not.
Names shortest_unique_start(const Names& candidates, const Names& columns, const RowFeed& rows, Recoder recode) {
  std::vector<std::size_t> positions;
  Names start;
  RowHasher hash;
  for (const std::string& column : candidates) {
    start.push_back(column);
    positions.push_back(position_of(columns, column));
    std::vector<Digest> hashes;
    VisitingSink sink([&](std::span<const Value> row) { hashes.push_back(hash(recode(row), positions)); });
    rows(sink);
    std::ranges::sort(hashes);
    if (std::ranges::adjacent_find(hashes) == hashes.end()) return start;
  }
  return {};
}

Names nameable(Names columns, const ColumnRules& rules) {
  std::erase_if(columns, [&](const std::string& column) {
    return !is_compared_by_value(rules, column) || rules.tolerance.contains(column);
  });
  return columns;
}

}  // namespace

void add_surrogates(Names surrogates, const std::set<std::string>& unique, const Names& columns, const RowFeed& rows,
                    ColumnRules& rules) {
  std::erase_if(surrogates, [&](const std::string& column) { return !is_compared_by_value(rules, column); });
  ColumnRules without = rules;
  without.masked.insert(surrogates.begin(), surrogates.end());
  for (const std::string& column : surrogates) {
    Labels duplicates;
    for (const auto& [value, holders] :
         unique.contains(column) ? Index{} : index_by(column, columns, rows, without, {})) {
      if (holders.count > 1)
        duplicates[value] = fmt::format("(in {} rows: {})", holders.count, short_hex(holders.rows));
    }
    rules.tolerance.erase(column);
    rules.surrogates[column] = by_labels(std::make_shared<const Labels>(std::move(duplicates)), "(unique)");
  }
}

Surrogates::Surrogates(Reader& reader, const std::vector<Table>& tables, Keys keys, Context context)
    : reader_(reader), keys_(std::move(keys)), context_(std::move(context)) {
  for (const Table& table : tables) {
    if (table.kind == Table::Kind::Data) tables_[table.name] = table;
  }
  if (context_.known != nullptr) {
    const Keys& known = context_.known->keys;
    keys_.references.insert(known.references.begin(), known.references.end());
    for (const auto& [place, is_drawn] : known.is_drawn) keys_.is_drawn[place] = is_drawn;
    // A staging table that a fault has left behind must not lend its rows' names.
    for (const auto& [place, parents] : known.mentions) {
      std::set<TableColumn>& own = keys_.mentions[place];
      if (!parents.empty()) own = parents;
    }
  }
}

bool Surrogates::is_surrogate(const TableColumn& place) const {
  const Names names = context_.names_of(place.table);
  if (context_.masks->calls_surrogate(names, place.column)) return true;
  const auto drawn = keys_.is_drawn.find(place);
  // The rows of an ignored table have no names, so its numbers are all that tells them apart.
  return drawn != keys_.is_drawn.end() && drawn->second && !has_name(context_.record_key, place.column) &&
         !context_.masks->hides(names);
}

// The column that it points to may itself point to another.
std::optional<TableColumn> Surrogates::surrogate_behind(const TableColumn& place, std::size_t steps) const {
  if (steps > keys_.references.size()) return std::nullopt;
  for (auto link = keys_.references.lower_bound({place, {}}); link != keys_.references.end() && link->first == place;
       ++link) {
    if (link->second == place) continue;
    if (auto further = surrogate_behind(link->second, steps + 1)) return further;
    if (is_surrogate(link->second)) return link->second;
  }
  return std::nullopt;
}

bool Surrogates::leads_to(const std::string& from, const std::string& to) const {
  std::set<std::string> reached = {from};
  for (std::size_t before = 0; before != reached.size();) {
    before = reached.size();
    for (const auto& [child, parent] : keys_.references) {
      if (reached.contains(child.table)) reached.insert(parent.table);
    }
    for (const auto& [child, parents] : keys_.mentions) {
      for (const TableColumn& parent : parents) {
        if (reached.contains(child.table)) reached.insert(parent.table);
      }
    }
  }
  return reached.contains(to);
}

RowFeed Surrogates::rows_of(const Table& table) const {
  return [this, &table](RowSink& sink) { reader_.scan(table, sink); };
}

// A reference that leads back to its own table cannot be part of a row's name, which would have no end.
ColumnRules Surrogates::rules_for_naming(const Table& table) {
  ColumnRules rules = context_.masks->rules(context_.names_of(table.name), table.columns);
  for (const std::string& column : table.columns) {
    if (!is_compared_by_value(rules, column)) continue;
    const std::optional<TableColumn> parent = surrogate_behind({table.name, column});
    if (parent && leads_to(parent->table, table.name)) {
      rules.clocks.insert(column);
    } else if (parent) {
      rules.tolerance.erase(column);
      rules.references[column] = reference_to(*parent);
    } else if (is_surrogate({table.name, column})) {
      rules.masked.insert(column);
    } else if (const auto parents = keys_.mentions.find({table.name, column}); parents != keys_.mentions.end()) {
      rules.tolerance.erase(column);
      if (std::ranges::any_of(parents->second, [&](const auto& each) { return leads_to(each.table, table.name); })) {
        rules.clocks.insert(column);
      } else {
        rules.references[column] = mentions_in(parents->first);
      }
    }
  }
  return rules;
}

Names Surrogates::naming_columns(const Table& table, const ColumnRules& rules) const {
  const bool is_known = context_.known != nullptr && context_.known->naming.contains(table.name);
  Names naming = is_known ? context_.known->naming.at(table.name) : natural_key(table);
  std::erase_if(naming, [&](const std::string& name) { return std::ranges::count(table.columns, name) == 0; });
  return nameable(std::move(naming), rules);
}

Surrogates::SharedLabels Surrogates::labels_of(const TableColumn& place) {
  if (const auto made = labels_.find(place); made != labels_.end()) return made->second;
  Labels labels;
  const auto parent = tables_.find(place.table);
  if (parent != tables_.end() && std::ranges::count(parent->second.columns, place.column) > 0) {
    const Table& table = parent->second;
    const ColumnRules rules = rules_for_naming(table);
    const Index index = index_by(place.column, table.columns, rows_of(table), rules, naming_columns(table, rules));
    std::unordered_map<std::string_view, std::uint64_t> uses;
    for (const auto& [value, holders] : index) uses[holders.name] += holders.count;
    for (const auto& [value, holders] : index) {
      const bool is_named = !holders.name.empty() && uses.at(holders.name) == 1;
      labels[value] = fmt::format("({}: {})", table.name, is_named ? holders.name : "row " + short_hex(holders.rows));
    }
  }
  return labels_[place] = std::make_shared<const Labels>(std::move(labels));
}

Recoding Surrogates::reference_to(const TableColumn& place) {
  return by_labels(labels_of(place), fmt::format("(no row of {})", place.table));
}

Recoding Surrogates::mentions_in(const TableColumn& place) {
  std::vector<SharedLabels> parents;
  for (const TableColumn& parent : keys_.mentions.at(place)) parents.push_back(labels_of(parent));
  const auto label_of = [this, parents](std::string word) -> std::string {
    if (!keys_.ids.contains(word)) return word;
    for (const SharedLabels& labels : parents) {
      if (const auto label = labels->find(text_of(text_value(word))); label != labels->end()) return label->second;
    }
    return "(an id of no row)";
  };
  return [label_of, texts = std::make_shared<std::unordered_set<std::string>>()](const Value& value) {
    if (value.type != Value::Type::Text) return value;
    return text_value(*texts->insert(with_words_replaced(value.bytes, label_of)).first);
  };
}

ColumnRules Surrogates::rules(const Table& table) {
  ColumnRules rules = context_.masks->rules(context_.names_of(table.name), table.columns);
  Names surrogates;
  for (const std::string& column : table.columns) {
    if (!is_compared_by_value(rules, column)) continue;
    if (const std::optional<TableColumn> parent = surrogate_behind({table.name, column})) {
      rules.references[column] = reference_to(*parent);
      rules.tolerance.erase(column);
    } else if (is_surrogate({table.name, column})) {
      surrogates.push_back(column);
    } else if (keys_.mentions.contains({table.name, column}) && !has_name(context_.record_key, column)) {
      rules.references[column] = mentions_in({table.name, column});
      rules.tolerance.erase(column);
    }
  }
  std::set<std::string> unique;
  for (const auto& [name, key] : keys_.unique) {
    if (name == table.name && key.size() == 1) unique.insert(key.front());
  }
  add_surrogates(surrogates, unique, table.columns, rows_of(table), rules);
  return rules;
}

Names Surrogates::natural_key(const Table& table) const {
  const auto is_natural = [&](const Names& key) {
    return !key.empty() && std::ranges::none_of(key, [&](const std::string& column) {
      return is_surrogate({table.name, column}) && !surrogate_behind({table.name, column});
    });
  };
  if (is_natural(table.key)) return table.key;
  std::set<Names> others;  // In an order that does not depend on when each was made.
  for (const auto& [name, key] : keys_.unique) {
    if (name == table.name && is_natural(key)) others.insert(key);
  }
  return others.empty() ? Names{} : *others.begin();
}

void Surrogates::add_implied_references() {
  std::vector<TableColumn> surrogates;
  std::vector<TableColumn> unlinked;
  for (const auto& [name, table] : tables_) {
    for (const std::string& column : table.columns) {
      const TableColumn place{name, column};
      const auto link = keys_.references.lower_bound({place, {}});
      if (link != keys_.references.end() && link->first == place) continue;
      if (keys_.mentions.contains(place)) continue;
      if (is_surrogate(place)) surrogates.push_back(place);
      if (!is_surrogate(place) && !has_name(context_.record_key, column)) unlinked.push_back(place);
    }
  }
  for (const TableColumn& child : unlinked) {
    std::vector<TableColumn> parents;
    std::ranges::copy_if(surrogates, std::back_inserter(parents), [&](const TableColumn& parent) {
      return parent.table != child.table &&
             implies_reference(reader_, tables_.at(child.table), child.column, tables_.at(parent.table), parent.column);
    });
    if (parents.size() == 1) keys_.references.emplace(child, parents.front());
  }
}

KnownKeys Surrogates::learn() {
  add_implied_references();
  KnownKeys known{.keys = keys_};
  std::set<TableColumn> parents;
  for (const auto& [child, parent] : keys_.references) parents.insert(parent);
  for (const auto& [child, mentioned] : keys_.mentions) parents.insert(mentioned.begin(), mentioned.end());
  for (const TableColumn& parent : parents) {
    const auto found = tables_.find(parent.table);
    if (found == tables_.end() || !is_surrogate(parent) || known.naming.contains(parent.table)) continue;
    const Table& table = found->second;
    Names naming = natural_key(table);
    if (naming.empty()) {
      const ColumnRules rules = rules_for_naming(table);
      naming = shortest_unique_start(nameable(table.columns, rules), table.columns, rows_of(table),
                                     Recoder(table.columns, rules));
    }
    known.naming[table.name] = std::move(naming);
  }
  return known;
}

}  // namespace rerunproof
