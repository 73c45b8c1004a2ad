#include "engine/targets/inspection.h"

#include <fmt/core.h>

#include <future>

#include "compare/fingerprint.h"
#include "engine/targets/store_kinds.h"
#include "model/target_kind.h"

namespace rerunproof {
namespace fs = std::filesystem;

TargetInspection::TargetInspection(const TargetSpec& spec, const std::set<std::string>& ignored)
    : is_named_by_path_(kind_of(spec).is_named_by_path()),
      masks_(ignored),
      store_(make_store(spec, {.scratch = scratch_.path()})) {
  const std::vector<std::string> paths = store_->paths();
  std::error_code unreachable;
  if (!paths.empty() && !fs::exists(paths.front(), unreachable))
    throw UsageError(fmt::format("{}: no such file or folder", paths.front()));
  first_stamp_ = stamp();
  bool has_tables = false;
  naming_target([&] {
    reader_ = store_->open(fs::current_path(), Access::Untouched);
    for (Table& table : reader_->tables()) {
      has_tables = true;
      if (table.kind == Table::Kind::Data && !masks_.hides({table.name})) tables_[table.name] = std::move(table);
    }
    reader_->verify();
  });
  if (!has_tables && is_named_by_path_)
    throw UsageError(fmt::format("{}: no {} there", spec.location, kind_of(spec).noun));
}

std::map<std::string, Relation> TargetInspection::fingerprints(unsigned jobs, bool may_be_diffed) {
  std::map<std::string, Relation> relations;
  naming_target([&] {
    for (const auto& [name, table] : tables_) {
      ColumnRules rules = masks_.rules({name}, table.columns);
      rules.may_be_diffed = may_be_diffed;
      relations[name] = fingerprint(table, rules, jobs);
    }
  });
  return relations;
}

Relation TargetInspection::fingerprint(const Table& table, const ColumnRules& rules, unsigned jobs) {
  std::vector<std::future<Fingerprinter>> parts;
  for (TablePart& part : reader_->split(table, jobs)) {
    const std::launch when = parts.empty() ? std::launch::deferred : std::launch::async;
    parts.push_back(std::async(when, [&table, &rules, scan = std::move(part)] {
      Fingerprinter sum(table.columns, rules);
      scan(sum);
      return sum;
    }));
  }
  Fingerprinter total(table.columns, rules);
  for (auto& part : parts) total.merge(part.get());
  return total.finish();
}

RowSource TargetInspection::rows(const std::string& relation, const RowSieve& sieve) {
  return [this, relation, sieve](const RowVisitor& visit) {
    if (!tables_.contains(relation)) return;
    const Table& table = tables_.at(relation);
    CellSink cells(Projection(table.columns, masks_.rules({relation}, table.columns).masked), visit, sieve);
    naming_target([&] { reader_->scan(table, cells); });
  };
}

std::vector<std::string> TargetInspection::key_of(const std::string& relation) {
  return tables_.contains(relation) ? tables_.at(relation).key : std::vector<std::string>{};
}

void TargetInspection::confirm_unchanged() const {
  if (stamp() != first_stamp_) throw Doubt(store_->label() + ": it changed while it was being read");
}

Digest TargetInspection::stamp() const {
  DigestBuilder builder;
  for (const std::string& file : store_->paths()) {
    std::error_code gone;
    if (!fs::is_regular_file(file, gone)) continue;
    const auto written = static_cast<std::uint64_t>(fs::last_write_time(file, gone).time_since_epoch().count());
    builder.add(file).add(fs::file_size(file, gone)).add(written);
  }
  return builder.finish();
}

void TargetInspection::naming_target(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Doubt& error) {
    confirm_unchanged();
    throw Doubt(fmt::format("{}: {}", store_->label(), error.what()));
  }
}

}  // namespace rerunproof
