#include "stores/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "compare/fingerprint.h"
#include "model/buckets.h"
#include "model/random_names.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "stores/iceberg/catalog.h"
#include "stores/iceberg/scan.h"
#include "stores/sqlite/store.h"

namespace rerunproof {

namespace iceberg {
namespace {
namespace fs = std::filesystem;
using Names = std::vector<std::string>;

std::string type_spelling(const Field& field) {
  Names inner;
  for (const Field& each : field.inner) inner.push_back(each.name + " " + type_spelling(each));
  return inner.empty() ? field.type : fmt::format("{}<{}>", field.type, join(inner, ","));
}

std::string column_name(const Metadata& metadata, int id) {
  return metadata.all_columns.contains(id) ? metadata.all_columns.at(id).name : fmt::format("field {}", id);
}

Table table_of(const std::string& name, const Metadata& metadata) {
  Table table{name};
  for (const Field& field : metadata.fields) {
    table.columns.push_back(field.name);
    table.definition += fmt::format("{} {};", quote_name(field.name), type_spelling(field));
    if (std::ranges::count(metadata.identifier_ids, field.id) > 0) table.key.push_back(field.name);
  }
  if (table.key.size() != metadata.identifier_ids.size()) table.key.clear();
  return table;
}

void add_shape(const std::string& name, const Metadata& metadata, std::vector<ShapePart>& shape) {
  for (const Field& field : metadata.fields) {
    if (field.is_required) shape.push_back({name, fmt::format("NOT NULL constraint ({})", field.name)});
  }
  for (const int id : metadata.identifier_ids)
    shape.push_back({name, fmt::format("identifier field ({})", column_name(metadata, id))});
  if (!metadata.specs.contains(metadata.spec_id)) return;
  for (const PartitionField& field : metadata.specs.at(metadata.spec_id)) {
    const std::string column = column_name(metadata, field.source_id);
    const std::string by = field.transform == "identity" ? column : fmt::format("{} of {}", field.transform, column);
    if (field.transform != "void") shape.push_back({name, fmt::format("partitioning ({})", by)});
  }
}

// Either every table of a catalog, with any plain tables in its database, or the one table in a folder.
class IcebergReader : public Reader {
 public:
  IcebergReader(std::unique_ptr<Reader> catalog, Locator locator)
      : catalog_(std::move(catalog)), locator_(std::move(locator)) {
    for (Table& table : catalog_->tables()) {
      if (table.kind == Table::Kind::Data && !is_catalog_table(table.name)) plain_.push_back(std::move(table));
    }
    const std::vector<CatalogEntry> entries = catalog_entries(*catalog_);
    Names names;
    for (const Table& table : plain_) names.push_back(table.name);
    for (const CatalogEntry& entry : entries) names.push_back(entry.name);
    names = made_unique(names);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::string& uri = entries[i].metadata_uri;
      tables_[names[plain_.size() + i]] = read_metadata(locator_.find(uri), short_name(uri));
    }
  }

  IcebergReader(const fs::path& folder, const std::string& name, Locator locator) : locator_(std::move(locator)) {
    std::optional<NewestMetadata> newest = read_newest_metadata(folder);
    if (!newest) return;
    locator_.relocate(newest->metadata.location, folder);
    tables_[name] = std::move(newest->metadata);
    if (newest->is_surely_committed) return;
    unread_[name] =
        "Its catalog was not read, so a version that was written but never committed counts as committed. Name the "
        "catalog's file as the target.";
  }

  std::vector<Table> tables() override {
    std::vector<Table> all = plain_;
    for (const auto& [name, metadata] : tables_) all.push_back(table_of(name, metadata));
    return all;
  }

  void scan(const Table& table, RowSink& sink) override {
    const auto found = tables_.find(table.name);
    if (found == tables_.end()) return catalog_->scan(table, sink);
    scan_table(found->second, found->second.current, locator_, parquet_, sink);
  }

  Structure structure() override {
    Structure structure{.unread_tables = unread_};
    if (!plain_.empty()) structure.shape = catalog_->structure().shape;
    std::erase_if(structure.shape, [](const ShapePart& part) { return is_catalog_table(part.relation); });
    for (const auto& [name, metadata] : tables_) {
      add_shape(name, metadata, structure.shape);
      for (const Field& field : metadata.fields) structure.add_column({name, field.name}, type_spelling(field));
      for (const auto& [branch, snapshot] : metadata.branches) {
        // No reader can ask for a branch that a run named at random, and a killed run may leave one behind.
        if (steady_name(branch) != branch) continue;
        const auto scan = [this, &table = metadata, &head = snapshot](RowSink& sink) {
          scan_table(table, head, locator_, parquet_, sink);
        };
        structure.branches[name].push_back({branch, scan});
      }
    }
    return structure;
  }

  void verify() override {
    if (catalog_) catalog_->verify();
  }

  Digest other_state() override {
    DigestBuilder state;
    for (const auto& [name, metadata] : tables_) {
      state.add(static_cast<std::uint64_t>(metadata.sequence_number));
      for (const auto& [key, value] : metadata.properties) state.add(key).add(value);
    }
    return state.finish();
  }

  // Two catalogs are the same to a pipeline only if they point to the same files.
  Digest varying_state() override {
    if (!catalog_) return {};
    DigestBuilder state;
    for (const Table& table : catalog_->tables()) {
      state.add(table.definition);
      if (table.kind == Table::Kind::View) continue;
      Fingerprinter rows(table.columns, {});
      catalog_->scan(table, rows);
      state.add(rows.order()).add(rows.whole()).add(catalog_->row_numbers(table));
    }
    return state.add(catalog_->other_state()).finish();
  }

 private:
  std::unique_ptr<Reader> catalog_;  // Null for a table's folder.
  Locator locator_;
  std::vector<Table> plain_;
  std::map<std::string, Metadata> tables_;
  std::map<std::string, std::string> unread_;
  ParquetReader parquet_;
};

class IcebergStore : public Store {
 public:
  IcebergStore(const std::string& location, const StoreContext& context)
      : location_(location), folder_(context.folder), database_(make_sqlite_store({"sqlite", location}, context)) {
    std::error_code absent;
    const fs::file_status status = fs::status(folder_ / location, absent);
    const std::string extension = fs::path(lower_case(location)).extension();
    is_known_as_catalog_ = fs::exists(status) ? !fs::is_directory(status)
                                              : std::ranges::count(kind_of({"sqlite"}).extensions, extension) > 0;
    if (!folder_.empty() && fs::exists(status)) find_tables_outside();
  }

  std::string label() const override { return with_bucket_urls(location_); }

  Names paths() const override {
    Names paths = database_->paths();
    for (const std::string& path : outside_) paths.push_back(fs::path(path).lexically_relative(folder_));
    return paths;
  }

  // A table may be made anywhere, and may take in any Parquet file.
  FileRole role_of(const std::string& path) const override {
    if (const FileRole role = is_known_as_catalog_ ? database_->role_of(path) : FileRole::None; role != FileRole::None)
      return role;
    if (is_metadata_name(path) || path.ends_with(".avro") || path.ends_with(".parquet")) return FileRole::Data;
    return FileRole::None;
  }

  std::unique_ptr<CrashView> follow(const fs::path& workspace) const override {
    return is_known_as_catalog_ ? database_->follow(workspace) : nullptr;
  }

  std::unique_ptr<Reader> open(const fs::path& root, Access access) override {
    Locator locator(root, folder_, outside_);
    if (!fs::is_directory(root / location_))
      return std::make_unique<IcebergReader>(database_->open(root, access), std::move(locator));
    const std::string name = fs::path(location_).filename();
    return std::make_unique<IcebergReader>(root / location_, name == "." || name == ".." ? "iceberg" : name,
                                           std::move(locator));
  }

 private:
  // The user's tables may lie outside the config's folder, as do the originals of ones that were copied into it. As
  // parts of the target they get a private copy, which is all that the pipeline can write to.
  void find_tables_outside() {
    std::vector<CatalogEntry> entries;
    const auto unless_damaged = [](const auto& read) {
      try {
        read();
      } catch (const Doubt&) {
        return;  // `setup` may yet replace it. If not, the first look says what is wrong.
      }
    };
    unless_damaged([&] {
      if (is_known_as_catalog_) {
        entries = catalog_entries(*database_->open(folder_, Access::Untouched));
      } else if (const std::optional<NewestMetadata> newest = read_newest_metadata(folder_ / location_)) {
        add_outside(newest->metadata);
      }
    });
    for (const CatalogEntry& entry : entries) {
      unless_damaged([&] { add_outside(read_metadata(Locator(folder_, {}, {}).find(entry.metadata_uri), {})); });
    }
  }

  void add_outside(const Metadata& metadata) {
    Names uris = {metadata.location};
    for (const char* key : {"write.data.path", "write.metadata.path"}) {
      if (metadata.properties.contains(key)) uris.push_back(metadata.properties.at(key));
    }
    for (const std::string& uri : uris) {
      const std::optional<fs::path> path = local_path(uri);
      std::error_code unreachable;
      const std::string real = path ? fs::canonical(folder_ / *path, unreachable) : fs::path();
      if (!real.empty() && !is_within(real, folder_.native())) outside_.push_back(real);
    }
  }

  std::string location_;
  fs::path folder_;
  std::unique_ptr<Store> database_;
  // A catalog that does not exist yet and has no telling name is read all the same, but its files go by their bytes.
  bool is_known_as_catalog_ = false;
  Names outside_;  // Absolute.
};

}  // namespace
}  // namespace iceberg

std::unique_ptr<Store> make_iceberg_store(const TargetSpec& spec, const StoreContext& context) {
  return std::make_unique<iceberg::IcebergStore>(spec.location, context);
}

}  // namespace rerunproof
