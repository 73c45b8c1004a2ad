#include "setup/dbt_sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/text.h"
#include "setup/dbt_profile.h"

namespace rerunproof {
namespace {

std::set<std::string> ids_of_source(const DbtManifest& manifest, const std::string& table) {
  std::set<std::string> ids;
  for (const auto& [id, node] : manifest.nodes) {
    if (node.type == "source" && lower_case(node.relation) == lower_case(table)) ids.insert(id);
  }
  return ids;
}

// What stands between each is_incremental() and the end of its block.
std::string incremental_parts(const std::string& code) {
  std::string parts;
  for (std::size_t at = code.find("is_incremental"); at != std::string::npos; at = code.find("is_incremental", at + 1))
    parts += code.substr(at, code.find("endif", at) - at) + "\n";
  return parts;
}

// In lower case.
std::vector<std::string> sql_names_in(const std::string& code) {
  std::vector<std::string> names(1);
  for (const char letter : lower_case(code)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      names.back() += letter;
    } else if (!names.back().empty()) {
      names.emplace_back();
    }
  }
  std::erase(names, "");
  return names;
}

// A staging model may have renamed the column, as in `cast(created as date) as ordered_on`.
void add_earlier_names(std::set<std::string>& names, const std::string& code) {
  for (const std::string& line : split(code, '\n')) {
    for (const std::string& item : split(line, ',')) {
      const std::vector<std::string> words = sql_names_in(item);
      for (auto word = words.begin(); word != words.end() && word + 1 != words.end(); ++word) {
        if (*word == "as" && names.contains(word[1])) names.insert(words.begin(), word);
      }
    }
  }
}

void learn_columns(SourceTable& table, const DbtManifest& manifest) {
  const std::set<std::string> ids = ids_of_source(manifest, table.name);
  for (const std::string& id : ids) {
    for (const std::string& word : sql_names_in(manifest.nodes.at(id).loaded_at)) {
      if (table.declared.empty() && records::find_column(table.rows.columns, word)) table.declared = word;
    }
  }
  const std::set<std::string> readers = manifest.with_descendants(ids);
  for (const std::string& id : readers) {
    const DbtNode& node = manifest.nodes.at(id);
    table.filtered.merge(names_with_a_lower_bound(incremental_parts(node.code)));
    if (node.is_a_table()) table.results.push_back(node.relation);
    if (!node.event_time.empty()) table.filtered.insert(lower_case(node.event_time));
  }
  // It names something even if only views read the table, as nothing else depends on the order of its rows.
  if (table.results.empty()) table.results = {table.name};
  for (std::size_t known = 0; std::exchange(known, table.filtered.size()) < table.filtered.size();) {
    for (const std::string& id : readers) add_earlier_names(table.filtered, manifest.nodes.at(id).code);
  }
}

// A node that would go wrong if a row of `child` came before the row of `parent` that it refers to. Null if none would.
const DbtNode* node_that_joins(const SourceTable& child, const SourceTable& parent, const DbtManifest& manifest) {
  if (!refers_to(child, parent)) return nullptr;
  const std::set<std::string> readers = manifest.with_descendants(ids_of_source(manifest, parent.name));
  for (const std::string& id : manifest.with_descendants(ids_of_source(manifest, child.name))) {
    const DbtNode& node = manifest.nodes.at(id);
    if (readers.contains(id) && (node.materialized == "incremental" || node.test == "relationships")) return &node;
  }
  return nullptr;
}

std::vector<SourceTable> tables_to_cut(Draft& draft, const DbtManifest& manifest, const std::vector<SourceTable>& all) {
  std::vector<SourceTable> tables;
  for (const SourceTable& table : all) {
    const DbtNode* join = nullptr;
    for (auto child = all.begin(); join == nullptr && child != all.end(); ++child)
      join = node_that_joins(*child, table, manifest);
    if (join == nullptr) {
      learn_columns(tables.emplace_back(table), manifest);
    } else {
      draft.notes["cut"].push_back(fmt::format("{} stays whole, as {} looks rows up in it.", table.name, join->name));
    }
  }
  return tables;
}

// Of the microbatch models, the shortest. Empty if there is none.
std::string microbatch_period(const DbtManifest& manifest) {
  for (const char* period : {"hour", "day", "month", "year"}) {
    if (std::ranges::any_of(manifest.nodes, [&](const auto& each) { return each.second.batch_size == period; }))
      return period;
  }
  return "";
}

// The manifest of a script tells only what its last dbt command built.
std::vector<std::vector<std::string>> lists_to_drop(const Command& run, const DbtManifest& manifest) {
  const auto tables_that = [&](const auto& is_built) {
    std::vector<std::string> names;
    for (const auto& [id, node] : manifest.nodes) {
      if (node.is_a_table() && node.type != "seed" && is_built(node)) names.push_back(node.relation);
    }
    return names;
  };
  if (is_dbt(run)) return {tables_that([](const DbtNode& node) { return node.is_compiled; })};
  std::vector lists = {tables_that([](const DbtNode& /*any*/) { return true; }),
                       tables_that([](const DbtNode& node) { return node.type == "model"; })};
  lists.erase(std::unique(lists.begin(), lists.end()), lists.end());
  return lists;
}

}  // namespace

bool is_dbt_source(const DbtManifest& manifest, const std::string& table) {
  const auto builds_it = [&](const auto& each) {
    return each.second.is_a_table() && lower_case(each.second.relation) == lower_case(table);
  };
  return !ids_of_source(manifest, table).empty() && std::ranges::none_of(manifest.nodes, builds_it);
}

std::vector<Draft> with_dbt_sources(Draft draft, const DbtManifest& manifest, const std::vector<SourceTable>& all) {
  draft.notes["start"].emplace_back(
      "dbt builds these, so the copy starts without them, whether it has run here or not.");
  Draft cut = draft;
  const std::vector<SourceTable> tables = tables_to_cut(cut, manifest, all);
  const std::string period = microbatch_period(manifest);
  std::vector<Draft> plain = {draft};
  if (period.empty() ? guess_cut(cut, tables) : guess_cut_by_period(cut, tables, period)) {
    if (!period.empty()) {
      cut.notes["batches"].push_back(
          fmt::format("A microbatch model goes by the clock, so each run is in its own {}.", period));
      cut.config.waive["clock"] = "a microbatch model builds the periods just before the time at which it runs";
    }
    plain.insert(plain.begin(), cut);
  }
  std::vector<Draft> drafts;
  for (const Draft& each : plain) {
    for (const auto& names : lists_to_drop(draft.config.run, manifest))
      drafts.emplace_back(each).config.start.drop = names;
  }
  return drafts;
}

}  // namespace rerunproof
