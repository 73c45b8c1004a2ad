#include "stores/iceberg/scan.h"

#include <algorithm>
#include <numeric>

#include "compare/fingerprint.h"
#include "stores/iceberg/projection.h"
#include "stores/store.h"

namespace rerunproof::iceberg {
namespace {

// The format reserves these ids for the columns of a position delete file.
constexpr int kDeletedFileId = 2147483546;
constexpr int kDeletedPositionId = 2147483545;

// For each thing that is deleted, the highest sequence number of a file that deletes it.
template <typename Key>
class Deletions {
 public:
  void add(const Key& key, std::int64_t sequence_number) {
    std::int64_t& highest = highest_.emplace(key, sequence_number).first->second;
    highest = std::max(highest, sequence_number);
  }
  bool has_since(const Key& key, std::int64_t sequence_number) const {
    const auto found = highest_.find(key);
    return found != highest_.end() && found->second >= sequence_number;
  }

 private:
  std::map<Key, std::int64_t> highest_;
};

class TableScan {
 public:
  TableScan(const Metadata& metadata, const FileProjector& projector)
      : metadata_(metadata), projector_(projector), fields_(metadata.fields) {}

  void add_position_deletes(const ContentFile& file) {
    const std::vector<Field> columns = {{kDeletedFileId, "file_path", "string"}, {kDeletedPositionId, "pos", "long"}};
    projector_.read(file, columns, [&](std::span<const Value> row) {
      positions_[std::string(row[0].bytes)].add(row[1].integer, file.sequence_number);
    });
  }

  void add_equality_deletes(const ContentFile& file) {
    if (file.equality_ids.empty()) throw Unreadable(short_name(file.uri) + ": it deletes by no column");
    std::vector<Field> columns;
    Columns places;
    for (const int id : file.equality_ids) {
      places.push_back(place_of(id));
      columns.push_back(fields_[places.back()]);
    }
    Columns all(columns.size());
    std::iota(all.begin(), all.end(), 0);
    Deletions<Digest>& deleted = keys_[file.partition][places];
    projector_.read(file, columns,
                    [&](std::span<const Value> row) { deleted.add(hash_(row, all), file.sequence_number); });
  }

  // A position is deleted by a file of the same commit too, and a key only by a later one.
  void send(const ContentFile& file, RowSink& sink) {
    const Deletions<std::int64_t>& positions = positions_[file.uri];
    std::vector<const KeysByColumns*> scopes = {&keys_[""]};
    if (!file.partition.empty()) scopes.push_back(&keys_[file.partition]);
    std::int64_t position = 0;
    projector_.read(file, fields_, [&](std::span<const Value> row) {
      if (positions.has_since(position++, file.sequence_number)) return;
      for (const KeysByColumns* scope : scopes) {
        for (const auto& [columns, keys] : *scope) {
          if (keys.has_since(hash_(row, columns), file.sequence_number + 1)) return;
        }
      }
      sink.add(row.first(metadata_.fields.size()));
    });
  }

 private:
  using Columns = std::vector<std::size_t>;
  using KeysByColumns = std::map<Columns, Deletions<Digest>>;

  // A column that has been dropped is still read, after the table's own, if rows were deleted by it.
  std::size_t place_of(int id) {
    const auto place = static_cast<std::size_t>(std::ranges::find(fields_, id, &Field::id) - fields_.begin());
    if (place < fields_.size()) return place;
    if (!metadata_.all_columns.contains(id)) refuse("equality deletes by a field inside a struct");
    fields_.push_back(metadata_.all_columns.at(id));
    return place;
  }

  const Metadata& metadata_;
  const FileProjector& projector_;
  std::vector<Field> fields_;
  std::map<std::string, Deletions<std::int64_t>> positions_;  // By data file.
  std::map<std::string, KeysByColumns> keys_;                 // By partition. Those of none hold for all.
  RowHasher hash_;
};

}  // namespace

void scan_table(const Metadata& metadata, const Snapshot& snapshot, const Locator& locator, ParquetReader& parquet,
                RowSink& sink) {
  const std::vector<ContentFile> files = live_files(metadata, snapshot, locator);
  const FileProjector projector(metadata, locator, parquet);
  TableScan scan(metadata, projector);
  for (const ContentFile& file : files) {
    if (file.content == ContentFile::Content::PositionDeletes) scan.add_position_deletes(file);
    if (file.content == ContentFile::Content::EqualityDeletes) scan.add_equality_deletes(file);
  }
  for (const ContentFile& file : files) {
    if (file.content == ContentFile::Content::Data) scan.send(file, sink);
  }
}

}  // namespace rerunproof::iceberg
