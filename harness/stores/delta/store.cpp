#include "stores/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "model/buckets.h"
#include "model/text.h"
#include "stores/delta/log.h"
#include "stores/files/names.h"
#include "stores/formats/partition.h"

namespace rerunproof {
namespace delta {
namespace {
namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// The log holds partition values as text; the schema says what they are.
void set_partition_value(RowBuffer& row, std::size_t column, const Field& field, const std::string& text) {
  if (field.type == "string" || field.type == "date") return row.set(column, text_value(text));
  if (field.type == "binary") return row.set(column, blob_value(text));
  if (field.type == "double") return row.set(column, real_value(std::strtod(text.c_str(), nullptr)));
  if (field.type == "float") return row.set(column, float_value(std::strtof(text.c_str(), nullptr)));
  if (!field.type.starts_with("timestamp")) return set_untyped(row, column, text);
  const std::optional<Instant> instant = parse_instant(text);
  if (!instant) throw Unreadable(fmt::format("a value of the partition column {} is not a timestamp", field.name));
  row.set(column, text_value(timestamp_text(instant->time_since_epoch().count(), Duration::period::den)));
}

// A file that was written before a struct gained a field lacks it, and one that was compacted since has it as null.
class NestingSink : public RowSink {
 public:
  NestingSink(const std::vector<Field>& fields, RowSink& sink) : fields_(fields), sink_(sink) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (has_struct(fields[i].nesting)) nested_.push_back(i);
    }
  }

  void add(std::span<const Value> stored) override {
    if (nested_.empty()) return sink_.add(stored);
    row_.assign(stored.begin(), stored.end());
    for (const std::size_t i : nested_) {
      if (stored[i].type != Value::Type::Text) continue;
      set_json(fitted_, i, stored[i].bytes, fields_[i].nesting);
      row_[i] = fitted_.values()[i];
    }
    sink_.add(row_);
  }

 private:
  static bool has_struct(const Nesting& type) {
    return type.kind == Nesting::Kind::Struct || std::ranges::any_of(type.inner, has_struct);
  }

  const std::vector<Field>& fields_;
  RowSink& sink_;
  std::vector<std::size_t> nested_;
  RowBuffer fitted_{fields_.size()};
  std::vector<Value> row_;
};

class DeltaReader : public Reader {
 public:
  DeltaReader(const fs::path& root, const std::string& location, std::string name)
      : location_(location), folder_(root / location), name_(std::move(name)) {}

  std::vector<Table> tables() override {
    if (!snapshot_) return {};
    Table table{name_};
    for (const Field& field : snapshot_->fields) {
      table.columns.push_back(field.name);
      table.definition +=
          fmt::format("{} {}{};", quote_name(field.name), field.type, field.is_partition ? " partition" : "");
    }
    return {table};
  }

  void scan(const Table& /*table*/, RowSink& sink) override {
    Names stored;
    for (const Field& field : snapshot_->fields) stored.push_back(field.stored_name);
    NestingSink fitted(snapshot_->fields, sink);
    for (const auto& entry : snapshot_->files) {
      const Partition partition = partition_of(entry.second);
      send_records([&](const RecordVisitor& visit) { read(entry.first, entry.second, partition.added_to(visit)); },
                   stored, fitted);
    }
  }

  // Readers go by the log, so no other file matters but a marker beside it.
  Structure structure() override {
    Structure structure;
    if (!snapshot_) return structure;
    for (const Field& field : snapshot_->fields) {
      structure.add_column({name_, field.name}, field.type);
      if (field.is_partition) structure.shape.push_back({name_, fmt::format("partitioning ({})", field.name)});
      if (!field.is_nullable) structure.shape.push_back({name_, fmt::format("NOT NULL constraint ({})", field.name)});
    }
    for (const std::string& check : snapshot_->checks)
      structure.shape.push_back({name_, "check constraint", digest_of(check)});
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      const std::string name = entry.path().filename().string();
      if ((name.starts_with('_') || name.starts_with('.')) && !entry.is_directory() && is_marker(name))
        structure.loose_files.push_back({name_, (location_ / name).lexically_normal().string(), true});
    }
    return structure;
  }

  Digest other_state() override {
    if (!snapshot_) return {};
    DigestBuilder builder;
    for (const auto& [application, version] : snapshot_->transactions)
      builder.add(application).add(static_cast<std::uint64_t>(version));
    return builder.add(snapshot_->version).finish();
  }

 private:
  void read(const std::string& path, const DataFile& file, const RecordVisitor& visit) {
    if (!file.deletion_vector) return parquet_.read(folder_ / path, path, visit);
    const std::vector<std::uint64_t> deleted = deleted_rows(*file.deletion_vector, folder_);
    std::uint64_t position = 0;
    parquet_.read(folder_ / path, path, [&](const Names& names, std::span<const Value> row) {
      if (!std::ranges::binary_search(deleted, position++)) visit(names, row);
    });
  }

  Partition partition_of(const DataFile& file) const {
    std::vector<Field> fields = snapshot_->fields;
    std::erase_if(fields, [](const Field& field) { return !field.is_partition; });
    Names names;
    for (const Field& field : fields) names.push_back(field.stored_name);
    Partition partition(names);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const auto value = file.partition_values.find(names[i]);
      if (value != file.partition_values.end() && !value->second.empty())
        set_partition_value(partition.values, i, fields[i], value->second);
    }
    return partition;
  }

  fs::path location_;
  fs::path folder_;
  std::string name_;
  ParquetReader parquet_;
  std::optional<Snapshot> snapshot_ = read_log(folder_, parquet_);
};

class DeltaStore : public Store {
 public:
  explicit DeltaStore(std::string location) : location_(std::move(location)) {}

  std::string label() const override { return with_bucket_urls(location_); }
  Names paths() const override { return {location_}; }
  FileRole role_of(const std::string& path) const override {
    const bool is_inside = location_ == "." ? !is_within(path, "..") : is_within(path, location_);
    const std::string name = fs::path(path).filename();
    const bool is_read = name.ends_with(".parquet") || name.starts_with("deletion_vector_") || is_log_entry(name);
    return is_inside && is_read ? FileRole::Data : FileRole::None;
  }
  std::unique_ptr<Reader> open(const fs::path& root, Access /*access*/) override {
    if (fs::is_symlink(root / location_) && !fs::exists(root / location_))
      throw Unreadable("it is a symbolic link; name the folder that it leads to as the target");
    fs::path name = fs::path(location_).filename();
    if (name.extension() == ".delta") name = name.stem();
    return std::make_unique<DeltaReader>(root, location_, name == "." || name == ".." ? "delta" : name.string());
  }

 private:
  std::string location_;
};

}  // namespace
}  // namespace delta

std::unique_ptr<Store> make_delta_store(const TargetSpec& spec, const StoreContext& /*context*/) {
  return std::make_unique<delta::DeltaStore>(spec.location);
}

}  // namespace rerunproof
