#include "scenarios/records/learn/samples.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/cut/feed.h"
#include "scenarios/records/learn/formats.h"

namespace rerunproof::records {
namespace {

struct SampleFile {
  std::size_t batch = 0;
  std::string path;     // Below the input.
  std::string name;     // As the user would look for it.
  std::string dataset;  //
  std::string content;
  std::optional<Table> table;
  std::string error;         // It matters only if the file turns out to be one of the records.
  bool may_be_meant = true;  // By `records.of`.
};

std::vector<std::string> named_columns(const RecordsSpec& spec) {
  std::vector<std::string> names = spec.key;
  if (!spec.version.empty()) names.push_back(spec.version);
  if (!spec.partition.empty()) names.push_back(spec.partition);
  return names;
}

// A cut table's name is its own, digits and all.
std::string dataset_of(const std::string& path, const std::string& id, const Config& config) {
  if (config.cut) return path;
  std::string dataset = id.size() > 3 ? replace_all(path, id, "") : path;
  std::erase_if(dataset, [](char letter) { return letter >= '0' && letter <= '9'; });
  return dataset;
}

bool is_described(const SampleFile& file, const Config& config) {
  const std::string& of = config.records->of;
  if (config.cut && !of.empty()) return of == config.cut->file || file.path == path_of_table(of);
  return of.empty() || matches_wildcard(of, file.name) || matches_wildcard("*/" + of, file.name);
}

std::string full_name(const std::string& input, const std::string& path) {
  return path.empty() ? input : input + "/" + path;
}

std::vector<SampleFile> read_files(const Oracle& oracle) {
  const Config& config = oracle.config();
  const std::vector<std::string> wanted = named_columns(*config.records);
  std::vector<SampleFile> files;
  std::uint64_t bytes = 0;
  for (std::size_t batch = 0; batch < config.batches.size(); ++batch) {
    const BatchSpec& spec = config.batches[batch];
    if (spec.input.empty()) continue;
    for (auto& [path, content] : oracle.sample_files(spec.id, max_sample_bytes)) {
      bytes += content.size();
      files.push_back(
          {batch, path, full_name(spec.input, path), dataset_of(path, spec.id, config), std::move(content)});
    }
    if (bytes > max_sample_bytes) {
      throw UsageError(fmt::format("{}: with `records`, the samples may hold {} MiB in all; use smaller ones",
                                   spec.input, max_sample_bytes >> 20));
    }
  }
  std::size_t values = 0;
  for (SampleFile& file : files) {
    file.may_be_meant = is_described(file, config);
    if (!file.path.empty() && file.path == config.manifest) continue;
    try {
      file.table = read_table(file.name, file.content, wanted);
    } catch (const UsageError& error) {
      file.error = error.what();
    }
    if (file.table) values += file.table->records.size() * file.table->columns.size();
    refuse_past_limits(file.name, 1, 1, values);
  }
  return files;
}

std::optional<std::string> missing_column(const Table& table, const std::vector<std::string>& wanted) {
  const auto missing =
      std::ranges::find_if(wanted, [&](const auto& name) { return !find_column(table.columns, name); });
  return missing == wanted.end() ? std::nullopt : std::optional(*missing);
}

[[noreturn]] void refuse_missing_column(const SampleFile& file, const std::string& column) {
  throw UsageError(fmt::format("{}:1: `records` names the column '{}', which this file lacks; the nearest is '{}'",
                               file.name, column, nearest(column, file.table->columns)));
}

[[noreturn]] void explain_no_dataset(const std::vector<SampleFile>& files, const std::vector<std::string>& wanted) {
  const SampleFile* closest = nullptr;
  std::ptrdiff_t most = -1;
  for (const SampleFile& file : files) {
    if (!file.may_be_meant) continue;
    if (!file.error.empty()) throw UsageError(file.error);
    if (!file.table || file.table->records.empty()) continue;
    const auto has = [&](const std::string& name) { return find_column(file.table->columns, name).has_value(); };
    if (const std::ptrdiff_t count = std::ranges::count_if(wanted, has); count > most) {
      most = count;
      closest = &file;
    }
  }
  if (closest != nullptr) refuse_missing_column(*closest, *missing_column(*closest->table, wanted));
  if (files.empty()) throw CannotGenerate("the batches have no input to learn from");
  const auto unread = std::ranges::find_if(files, [](const SampleFile& file) { return !file.table; });
  if (unread == files.end()) throw CannotGenerate("the samples hold no records");
  if (unread->content.starts_with("PAR1"))
    throw CannotGenerate(unread->name + " is Parquet, which must be whole, under 16 MiB as JSON, and needs libduckdb");
  throw CannotGenerate(unread->name + " is not JSON Lines, JSON, CSV or TSV");
}

// Order lines hold the key of their orders too, but there it repeats.
std::string choose_dataset(const std::vector<SampleFile>& files, const std::vector<std::string>& wanted) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> distinct_and_all;
  for (const SampleFile& file : files) {
    if (!file.may_be_meant || !file.table || file.table->records.empty() || missing_column(*file.table, wanted))
      continue;
    std::vector<std::size_t> columns;
    for (const std::string& name : wanted) columns.push_back(*find_column(file.table->columns, name));
    std::vector<Digest> keys;
    for (const Record& record : file.table->records) {
      DigestBuilder key;
      for (const std::size_t column : columns) key.add(record.values[column].text);
      keys.push_back(key.finish());
    }
    distinct_and_all[file.dataset].first += count_distinct(std::move(keys));
    distinct_and_all[file.dataset].second += file.table->records.size();
  }
  if (distinct_and_all.empty()) explain_no_dataset(files, wanted);
  return std::ranges::max_element(distinct_and_all, {},
                                  [](const auto& entry) {
                                    const auto [distinct, all] = entry.second;
                                    return std::pair(distinct * 100 / all, all);
                                  })
      ->first;
}

// Moves the table's records out, with their values in the order of `columns`.
std::vector<Record> take_records(Table& table, const std::vector<std::string>& columns) {
  std::vector<Record> records = std::move(table.records);
  table.records.clear();
  if (table.columns == columns) return records;
  std::vector<std::optional<std::size_t>> sources;
  for (const std::string& name : columns) sources.push_back(find_column(table.columns, name));
  for (Record& record : records) {
    std::vector<RecordValue> values;
    for (const auto& source : sources) values.push_back(source ? record.values[*source] : RecordValue{});
    record.values = std::move(values);
  }
  return records;
}

// A file that changes from sample to sample is a feed, and repeating it would send its records twice.
std::string companion_of(const SampleFile& file, const std::vector<SampleFile>& files) {
  const auto is_same = [&](const SampleFile& other) { return other.content == file.content; };
  const auto is_other_batch = [&](const SampleFile& other) { return other.batch != file.batch; };
  const auto is_copy = [&](const SampleFile& other) { return is_other_batch(other) && is_same(other); };
  const bool is_feed = std::ranges::any_of(files, is_other_batch) && std::ranges::none_of(files, is_copy);
  const bool is_one_object =
      file.table && file.table->dialect.format == Format::JsonLines && file.name.ends_with(".json");
  if (!file.table || !is_feed || is_one_object) return file.content;
  return write_table({file.table->dialect, file.table->columns, {}});
}

void learn_pattern(Samples& samples, const std::vector<SampleFile>& files, const std::string& dataset,
                   std::size_t batch) {
  for (const SampleFile& file : files) {
    if (file.batch != batch) continue;
    samples.pattern_files[file.path] = file.content;
    if (file.table) samples.pattern_rows[file.path] = file.table->records.size();
    if (file.dataset == dataset && file.table && !file.table->records.empty()) {
      samples.parts[file.path] = {file.table->dialect, file.table->columns, {}};
    } else {
      samples.companions[file.path] = companion_of(file, files);
    }
  }
}

}  // namespace

std::string Samples::place_of(const SampleRecord& record) const {
  return fmt::format("{}:{}", file_names[record.file], record.line);
}

std::size_t count_distinct(std::vector<Digest> digests) {
  std::ranges::sort(digests);
  return static_cast<std::size_t>(std::unique(digests.begin(), digests.end()) - digests.begin());
}

Samples read_samples(const Oracle& oracle) {
  const Config& config = oracle.config();
  if (!config.records) throw CannotGenerate("the config does not describe its records");
  const std::vector<std::string> wanted = named_columns(*config.records);
  std::vector<SampleFile> files = read_files(oracle);
  if (!files.empty() && std::ranges::none_of(files, &SampleFile::may_be_meant)) {
    throw UsageError(fmt::format("{}: `records.of` is '{}', which no file of a batch is called; one is {}", config.file,
                                 config.records->of, files.front().name));
  }
  const std::string dataset = choose_dataset(files, wanted);

  Samples samples;
  std::vector<SampleFile*> own;
  for (SampleFile& file : files) {
    if (file.dataset != dataset) continue;
    if (!file.error.empty()) throw UsageError(file.error);
    if (!file.table || file.table->records.empty()) continue;
    if (const auto column = missing_column(*file.table, wanted)) refuse_missing_column(file, *column);
    own.push_back(&file);
  }
  samples.pattern = config.batches[own.back()->batch];
  learn_pattern(samples, files, dataset, own.back()->batch);
  samples.columns = own.back()->table->columns;
  for (const SampleFile* file : own) {
    for (const std::string& name : file->table->columns) {
      if (!find_column(samples.columns, name)) samples.columns.push_back(name);
    }
    refuse_past_limits(file->name, 1, samples.columns.size(), 0);
  }
  for (SampleFile* file : own) {
    refuse_past_limits(file->name, 1, samples.columns.size(), samples.records.size() + file->table->records.size());
    for (Record& record : take_records(*file->table, samples.columns)) {
      samples.records.push_back({std::move(record.values), file->batch, samples.file_names.size(), record.line});
    }
    samples.file_names.push_back(file->name);
  }
  return samples;
}

std::vector<std::vector<RecordValue>> records_in(const Batch& batch, const Samples& samples, const Oracle& oracle) {
  const Config& config = oracle.config();
  Files files = batch.sample.empty() ? Files() : oracle.sample_files(batch.sample, max_sample_bytes);
  for (const auto& [path, content] : batch.files) files[path] = content;
  const std::string dataset = dataset_of(samples.parts.begin()->first, samples.pattern.id, config);
  std::vector<std::vector<RecordValue>> records;
  for (const auto& [path, content] : files) {
    if (dataset_of(path, batch.id, config) != dataset && dataset_of(path, batch.sample, config) != dataset) continue;
    std::optional<Table> table = read_table(full_name(batch.input, path), content, named_columns(*config.records));
    if (!table) continue;
    for (Record& record : take_records(*table, samples.columns)) records.push_back(std::move(record.values));
  }
  return records;
}

}  // namespace rerunproof::records
