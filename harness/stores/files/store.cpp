#include "stores/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "model/buckets.h"
#include "stores/files/part_cache.h"
#include "stores/files/selection.h"
#include "stores/formats/parquet.h"
#include "stores/formats/partition.h"
#include "stores/formats/text_input.h"
#include "stores/raw_view.h"
#include "stores/table_formats.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// A table's folder keeps the files of its old versions, and of commits that never happened.
void refuse_tables(const FileSelection& selection, const fs::path& root, const Names& data) {
  std::set<fs::path> seen;
  std::optional<std::string> previous;
  for (const std::string& path : data) {
    const std::string above = path.substr(0, path.rfind('/') + 1);
    if (std::exchange(previous, above) == above) continue;
    for (fs::path folder = path; !folder.empty() && seen.insert(folder = folder.parent_path()).second;) {
      const std::string table =
          folder.empty() ? selection.base() : (selection.base() / folder).lexically_normal().string();
      const std::string kind = table_kind_of(root / table);
      if (kind.empty()) continue;
      throw UsageError(
          fmt::format("{0} is no folder of data files, since some of them may hold rows that are gone; "
                      "name the target as `{1}: {0}`",
                      with_bucket_urls(table), kind));
    }
  }
}

// One relation: the rows of all the files, with columns matched by name.
class FilesReader : public Reader {
 public:
  FilesReader(const FileSelection& selection, const fs::path& root, std::string name, const ContentOf& content_of,
              PartCache& cache)
      : name_(std::move(name)), cache_(cache) {
    const auto content = [&](const std::string& file) { return content_of ? content_of(file) : std::nullopt; };
    const FileSelection::Listing listing = selection.list(root);
    refuse_tables(selection, root, listing.data);
    for (const Names* paths : {&listing.markers, &listing.others}) {
      for (const std::string& path : *paths) {
        const fs::path located = (fs::path(selection.base()) / path).lexically_normal();
        std::error_code gone;
        loose_files_.push_back({name_, located.string(), paths == &listing.markers, fs::is_empty(root / located, gone),
                                root / located, content(root / located)});
      }
    }
    const fs::path base = root / selection.base();
    const std::string folder = base / "";
    for (const std::string& path : listing.data) {
      is_a_folder_ = !path.empty();
      Part& part = parts_.emplace_back(is_a_folder_ ? Part{folder + path, path} : Part{base, base.filename()});
      part.format = format_by_name(part.shown);
      if (part.format == FileFormat::Unknown && LiveFile(part.file).read(0, 4) == "PAR1")
        part.format = FileFormat::Parquet;
      if (const std::optional<Digest> bytes = is_a_folder_ ? content(part.file) : std::nullopt)
        part.key = DigestBuilder().add(path).add(*bytes).finish();
    }
  }

  std::vector<Table> tables() override {
    if (parts_.empty()) return {};
    if (!columns_) {
      std::set<std::string> all;
      for (const Part& part : parts_) {
        const auto add = [&](const Names& names) {
          if (names.empty()) rowless_.push_back(part);
          all.insert(names.begin(), names.end());
        };
        part.key ? add(cache_.columns(*part.key, [&] { return all_columns(part); })) : add(all_columns(part));
      }
      columns_.emplace(all.begin(), all.end());
    }
    return {{name_, *columns_}};
  }

  void scan(const Table& table, RowSink& sink) override {
    for (const Part& part : parts_) send(part, table.columns, sink);
  }

  // A line that is alone in its file may be a header, or all the data there is. One that only names columns which the
  // rows have anyway is an empty part, and those come and go.
  Structure structure() override {
    Structure structure{.loose_files = loose_files_};
    for (const Table& table : tables()) {
      for (const Part& part : parts_) {
        if (is_a_folder_)
          structure.files[name_].push_back({part.shown, [this, &part](Fingerprinter& rows) { sum(part, rows); }});
      }
      for (const Part& part : rowless_) {
        if (part.format == FileFormat::Json || part.format == FileFormat::Parquet) continue;
        if (part.format == FileFormat::Unknown && starts_as_json(part.file, part.shown)) continue;
        const Names header = csv_header(part.file, part.shown);
        const auto is_column = [&](const std::string& name) { return std::ranges::count(table.columns, name) > 0; };
        if (std::ranges::all_of(header, is_column)) continue;
        DigestBuilder definition;
        for (const std::string& name : header) definition.add(name);
        structure.standing_shape.push_back({name_, "CSV header with no rows under it", definition.finish()});
      }
    }
    return structure;
  }

 private:
  struct Part {
    std::string file;
    std::string shown;
    FileFormat format = FileFormat::Unknown;
    std::optional<Digest> key = {};  // For PartCache.
  };

  void sum(const Part& part, Fingerprinter& rows) {
    const auto scan_part = [&](RowSink& sink) { send(part, *columns_, sink); };
    part.key ? cache_.add_rows(*part.key, rows, scan_part) : scan_part(rows);
  }

  void send(const Part& part, const Names& columns, RowSink& sink) {
    const Partition partition = hive_partition(part.shown);
    send_records([&](const RecordVisitor& visit) { read(part, partition.added_to(visit)); }, columns, sink);
  }

  void read(const Part& part, const RecordVisitor& visit) {
    switch (part.format) {
      case FileFormat::Csv:
        return read_csv(part.file, part.shown, visit);
      case FileFormat::Json:
        return read_json(part.file, part.shown, visit);
      case FileFormat::Parquet:
        return parquet_.read(part.file, part.shown, visit);
      case FileFormat::Unknown:
        return read_csv_or_json(part.file, part.shown, visit);
    }
  }

  Names own_columns(const Part& part) {
    if (part.format == FileFormat::Parquet) return parquet_.columns(part.file, part.shown);
    if (part.format == FileFormat::Csv) return csv_columns(part.file, part.shown);
    return columns_of([&](const RecordVisitor& visit) { read(part, visit); });
  }

  // With those of its partition. None if it has no rows.
  Names all_columns(const Part& part) {
    Names names = own_columns(part);
    if (!names.empty()) std::ranges::copy(hive_partition(part.shown).names, std::back_inserter(names));
    return names;
  }

  std::string name_;
  PartCache& cache_;
  bool is_a_folder_ = false;
  std::vector<Part> parts_;
  std::vector<Part> rowless_;
  std::vector<LooseFile> loose_files_;
  std::optional<Names> columns_;
  ParquetReader parquet_;
};

class FilesStore : public Store {
 public:
  FilesStore(const std::string& location, ContentOf content_of)
      : location_(location), selection_(location), content_of_(std::move(content_of)) {}

  std::string label() const override { return with_bucket_urls(location_); }
  Names paths() const override { return {selection_.base()}; }
  FileRole role_of(const std::string& path) const override {
    return selection_.selects(path) ? FileRole::Data : FileRole::None;
  }
  bool may_read(const std::string& path) const override { return selection_.may_list(path); }
  std::unique_ptr<Reader> open(const fs::path& root, Access /*access*/) override {
    return std::make_unique<FilesReader>(selection_, root, relation_name(), content_of_, cache_);
  }

 private:
  // orders, for each of out/orders, out/orders/*.csv and out/orders.csv.gz.
  std::string relation_name() const {
    const fs::path last = fs::path(selection_.base()).filename();
    if (last == "." || last == ".." || last.empty()) return "files";
    if (format_by_name(last.string()) == FileFormat::Unknown) return last.string();
    return fs::path(without_compression(last.string())).stem().string();
  }

  std::string location_;
  FileSelection selection_;
  ContentOf content_of_;
  PartCache cache_;
};

}  // namespace

std::unique_ptr<Store> make_files_store(const TargetSpec& spec, const StoreContext& context) {
  return std::make_unique<FilesStore>(spec.location, context.content_of);
}

}  // namespace rerunproof
