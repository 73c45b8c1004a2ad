#include "scenarios/contract/script.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/text.h"

namespace rerunproof::contract {
namespace {
using Json = nlohmann::ordered_json;

// Keys that no draft uses, so that a record which should have been left out always shows.
constexpr unsigned kStrayKey = 5000;
constexpr unsigned kFlawedKey = 5002;

template <typename Edit>
void edit_manifest(Files& files, Edit edit) {
  Json manifest = Json::parse(files.at(kManifest));
  edit(manifest);
  files[kManifest] = manifest.dump() + "\n";
}

template <typename Edit>
void edit_entry(Files& files, const std::string& path, Edit edit) {
  edit_manifest(files, [&](Json& manifest) {
    for (Json& entry : manifest["files"]) {
      if (entry["path"] == path) edit(entry);
    }
  });
}

// Replaces the file's last record with what `edit` makes of it; with nothing if that is null.
template <typename Edit>
void edit_last_record(std::string& content, Edit edit) {
  const std::size_t start = content.rfind('\n', content.size() - 2) + 1;
  Json record = Json::parse(content.substr(start));
  edit(record);
  content = content.substr(0, start) + (record.is_null() ? "" : record.dump() + "\n");
}

void seal_again(Files& files) {
  files.erase(kManifest);
  files = sealed(std::move(files));
}

// The last digit of the last version's integer or seconds, which leaves the size and the record valid.
void alter_last_version(std::string& content, const Dataset& dataset) {
  constexpr std::size_t kLastDigitOfSeconds = 19;
  const std::string member = "\"" + dataset.version + "\":";
  const std::size_t value = content.rfind(member) + member.size();
  char& digit = content[content[value] == '"' ? value + kLastDigitOfSeconds : content.find_first_of(",}", value) - 1];
  digit = digit == '1' ? '2' : '1';
}

// `earlier` is an attempt of the same batch, with the same files, relative to this one.
void spoil(Files& files, Flaw flaw, const Dataset& dataset, const Column& column, const std::string& earlier) {
  const std::string path = dataset.name + "/part-00000.jsonl";
  const auto spoil_record = [&](const auto& edit) {
    edit_last_record(files[path], edit);
    seal_again(files);
  };
  const auto add_one = [&](const char* member) {
    edit_entry(files, path, [&](Json& entry) { entry[member] = entry[member].get<std::uint64_t>() + 1; });
  };
  const auto point_at = [&](const std::string& other) {
    edit_entry(files, path, [&](Json& entry) { entry["path"] = other; });
  };
  switch (flaw) {
    case Flaw::MissingFile:
      return void(files.erase(path));
    case Flaw::CutFile:
      return edit_last_record(files[path], [](Json& record) { record = nullptr; });
    case Flaw::AlteredFile:
      return alter_last_version(files[path], dataset);
    case Flaw::WrongSize:
      return add_one("bytes");
    case Flaw::WrongCount:
      return add_one("rows");
    case Flaw::MissingDataset:
      std::erase_if(files, [&](const auto& file) { return is_within(file.first, dataset.name); });
      return seal_again(files);
    case Flaw::PathOutside:
      return point_at(earlier + "/" + path);
    case Flaw::PathOutsideInDisguise:
      return point_at(dataset.name + "/../" + earlier + "/" + path);
    case Flaw::NewerManifest:
      return edit_manifest(files, [](Json& manifest) { manifest["version"] = kManifestVersion + 1; });
    case Flaw::RecordWithoutKey:
      return spoil_record([&](Json& record) { record[dataset.key.front()] = nullptr; });
    case Flaw::RecordWithoutVersion:
      return spoil_record([&](Json& record) { record.erase(dataset.version); });
    case Flaw::PathElsewhere: {
      const std::string elsewhere = dataset.name + "-other/part-00000.jsonl";
      files[elsewhere] = files.extract(path).mapped();
      return point_at(elsewhere);
    }
    case Flaw::UnknownDataset:
      files["unknown-dataset/part-00000.jsonl"] = files.at(path);
      return seal_again(files);
    case Flaw::PathTwice:
      return edit_manifest(files, [&](Json& manifest) {
        const Json listed = manifest["files"];
        for (const Json& entry : listed) {
          if (entry["path"] == path) manifest["files"].push_back(entry);
        }
      });
    case Flaw::WrongType:
      return spoil_record(
          [&](Json& record) { record[column.name] = column.type == Type::Text ? Json(7) : Json("seven"); });
    case Flaw::NoManifest:
      return;  // The step's damage does it: files with no manifest would be given one.
  }
}

}  // namespace

unsigned flaw_count(const Mapping& mapping) {
  return static_cast<unsigned>(mapping.version > 1 ? Flaw::WrongType : Flaw::PathElsewhere) + 1;
}

Step& Script::run(const std::string& id, Files files) {
  const auto earlier = static_cast<unsigned>(std::ranges::count(scenario_.batches, id, &Batch::id));
  scenario_.batches.push_back({.id = id, .input = attempt_folder(id, earlier + 1), .files = std::move(files)});
  scenario_.steps.push_back({.batch = scenario_.batches.size() - 1});
  return scenario_.steps.back();
}

void Script::publish(const PlannedBatch& draft) { run(draft.id, files_of(draft)); }

void Script::publish_renamed(const PlannedBatch& draft) {
  // What `deliver` makes of other names and another order need not be the same content.
  if (mapping_.is_delivered) return publish(draft);
  Files files;
  for (const auto& [path, content] : files_of(draft)) files[replace_all(path, "/part-", "/chunk-")] = content;
  files = sealed(std::move(files));
  edit_manifest(files, [](Json& manifest) {
    std::reverse(manifest["files"].begin(), manifest["files"].end());
    manifest["producer"] = "rerunproof";
  });
  run(draft.id, std::move(files));
}

void Script::publish_with_stray(const PlannedBatch& draft) {
  Files files = sealed(files_of(draft));
  for (const auto& [path, content] : data_files(mapping_, {{.key = kStrayKey}}, salt_)) {
    if (!content.empty()) files[replace_all(path, "00000", "00099")] = content;
  }
  run(draft.id, std::move(files));
}

void Script::publish_flawed(PlannedBatch draft, Flaw flaw, std::size_t dataset, const std::string& column) {
  draft.changes.insert(draft.changes.begin(), {.dataset = dataset, .key = kFlawedKey});
  const bool points_outside = flaw == Flaw::PathOutside || flaw == Flaw::PathOutsideInDisguise;
  // An abandoned attempt also gives a path outside something real to point at.
  if (flaw == Flaw::NoManifest || points_outside) run(draft.id, files_of(draft)).damage = {DamageKind::DropManifest};
  if (flaw == Flaw::NoManifest) return;
  const std::string earlier = points_outside ? "../" + split(scenario_.batches.back().input, '/').back() : "";
  const Dataset& struck = mapping_.datasets.at(dataset);
  Files files = sealed(files_of(draft));
  spoil(files, flaw, struck, struck.columns.at(struck.index_of(column.empty() ? struck.version : column)), earlier);
  run(draft.id, std::move(files));
}

void Script::publish_missing_a_file(const PlannedBatch& draft) {
  Files files = sealed(files_of(draft));
  const Dataset& dataset = mapping_.datasets.front();
  spoil(files, Flaw::MissingFile, dataset, dataset.columns.front(), "");
  run(draft.id, std::move(files));
}

void Script::kill_and_retry(const PlannedBatch& draft, const Fault& fault) {
  run(draft.id, files_of(draft)).fault = fault;
  scenario_.steps.push_back({.kind = StepKind::Retry, .batch = scenario_.batches.size() - 1});
}

void Script::replay(const PlannedBatch& draft) {
  const Files files = files_of(draft);
  const auto found = std::ranges::find_if(
      scenario_.batches, [&](const Batch& batch) { return batch.id == draft.id && batch.files == files; });
  if (found == scenario_.batches.end()) return publish(draft);
  scenario_.steps.push_back({.batch = static_cast<std::size_t>(found - scenario_.batches.begin())});
}

}  // namespace rerunproof::contract
