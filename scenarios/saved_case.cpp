#include "scenarios/saved_case.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "model/error.h"
#include "model/fault_type.h"
#include "model/operation_names.h"
#include "model/target_kind.h"
#include "model/text.h"

namespace rerunproof {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

constexpr int kCaseVersion = 2;  // Version 1 named a point by its system call.
constexpr int kDeepestNesting = 16;
constexpr std::size_t kMostSteps = 10000;

// Each list follows its enum, and is part of the stored format.
const Names kDamageKinds = {"none", "delete", "cut", "alter", "drop-manifest", "stray"};
const Names kStages = {"setup", "deliver", "extract", "run", "previous", "rebuild"};
const Names kLosses = {"everything", "contents", "names", "other-files"};
const Names kStepKinds = {"run", "retry", "retry-if-failed"};
const Names kAttempts = {"current", "new", "existing"};

Names fault_names() {
  Names names;
  for (const FaultType* type : fault_types()) names.emplace_back(type->name);
  return names;
}

template <typename Enum>
const std::string& name_of(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

// A key that is left out has the enum's first value.
template <typename Enum>
Enum named(const Names& names, const Json& object, const char* key) {
  const std::string name = object.value(key, names.front());
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw UsageError(fmt::format("`{}` is {}, not one of {}", key, name, join(names, ", ")));
  return static_cast<Enum>(found - names.begin());
}

// Inputs and file names need not be UTF-8, and JSON strings must.
Json bytes_to_json(const std::string& bytes) {
  try {
    Json text = bytes;
    text.dump();
    return text;
  } catch (const Json::type_error&) {
    return {{"hex", boost::algorithm::hex_lower(bytes)}};
  }
}

std::string bytes_from(const Json& json) {
  return json.is_object() ? boost::algorithm::unhex(json.at("hex").get<std::string>()) : json.get<std::string>();
}

Json to_json(const Damage& damage) { return {{"kind", name_of(kDamageKinds, damage.kind)}, {"file", damage.file}}; }

Damage damage_from(const Json& owner, const char* key) {
  const Json json = owner.value(key, Json::object());
  return {named<DamageKind>(kDamageKinds, json, "kind"), json.value("file", std::size_t{0})};
}

Json to_json(const std::vector<Batch>& batches) {
  Json list = Json::array();
  for (const Batch& batch : batches) {
    Json json = {{"id", batch.id}, {"input", batch.input}, {"sample", batch.sample}};
    for (const auto& [path, content] : batch.files) json["files"][path] = bytes_to_json(content);
    if (batch.edit) json["edit"] = to_json(batch.edit);
    if (batch.at) json["at"] = format_instant(*batch.at);
    list.push_back(std::move(json));
  }
  return list;
}

void require_plain_path(const std::string& path) {
  const Names parts = split(path, '/');
  const auto is_odd = [](const std::string& part) { return part.empty() || part == "." || part == ".."; };
  if (!path.empty() && std::any_of(parts.begin(), parts.end(), is_odd)) {
    throw UsageError(fmt::format("the file {} does not lie inside its input", path));
  }
}

std::vector<Batch> batches_from(const Json& list) {
  std::vector<Batch> batches;
  for (const Json& json : list) {
    Batch batch{.id = json.at("id"), .input = json.at("input"), .sample = json.at("sample")};
    const Json files = json.value("files", Json::object());
    for (const auto& [path, content] : files.items()) {
      require_plain_path(path);
      batch.files[path] = bytes_from(content);
    }
    batch.edit = damage_from(json, "edit");
    if (json.contains("at") && !(batch.at = parse_instant(json["at"].get<std::string>()))) {
      throw UsageError(fmt::format("batch {}: `at` is not a time", batch.id));
    }
    batches.push_back(std::move(batch));
  }
  return batches;
}

Json to_json(const Fault& fault) {
  Json json = {{"kind", type_of(fault.kind).name}};
  if (fault.kind == FaultKind::SideEffects) return json;
  const Point& point = fault.point;
  json["point"] = {{"stage", name_of(kStages, point.stage)}, {"operation", point.call},
                   {"file", bytes_to_json(point.file)},      {"nth", point.nth},
                   {"shape", bytes_to_json(point.shape)},    {"shape_nth", point.shape_nth}};
  if (point.removes) json["point"]["removes"] = true;
  if (fault.lasting) json["lasting"] = true;
  if (fault.kind == FaultKind::PowerCut) json["loses"] = name_of(kLosses, fault.loss);
  if (pauses(fault)) json["other_batch"] = fault.other_batch;
  return json;
}

std::string operation_from(const Json& point) {
  if (!point.contains("call")) return point.at("operation");
  const std::string call = point.at("call");
  return name_of_effect_of(call) ? std::string(kBySystemCall) + call : call;
}

Fault fault_from(const Json& json) {
  Fault fault{.kind = named<FaultKind>(fault_names(), json, "kind"),
              .lasting = json.value("lasting", false),
              .loss = named<PowerLoss>(kLosses, json, "loses"),
              .other_batch = json.value("other_batch", std::size_t{0})};
  if (!fault || fault.kind == FaultKind::SideEffects) return fault;
  const Json& point = json.at("point");
  fault.point = {named<Stage>(kStages, point, "stage"), operation_from(point),
                 bytes_from(point.at("file")),          point.at("nth"),
                 bytes_from(point.at("shape")),         point.at("shape_nth")};
  // A point of the relay's is saved by its name, which starts with its moment.
  const std::string& call = fault.point.call;
  const TargetKind* kind = find_target_kind(call);
  const bool is_relayed =
      call.starts_with("source ") || call == "s3" || call == "webhook" || (kind != nullptr && kind->is_server());
  for (const Moment moment : {Moment::Before, Moment::During, Moment::After}) {
    if (is_relayed && fault.point.file.starts_with(kMomentNames[static_cast<int>(moment)])) fault.point.moment = moment;
  }
  fault.point.removes = point.value("removes", false);
  return fault;
}

Json to_json(const Step& step) {
  Json json = {{"do", name_of(kStepKinds, step.kind)}, {"batch", step.batch}};
  if (step.attempt != Attempt::Current) json["attempt"] = name_of(kAttempts, step.attempt);
  if (step.damage) json["damage"] = to_json(step.damage);
  if (step.fault) json["fault"] = to_json(step.fault);
  if (step.clock_shift != Duration::zero()) json["later"] = format_duration(step.clock_shift);
  if (step.rotates) json["rotates"] = true;
  if (!step.time_zone.empty()) json["time_zone"] = step.time_zone;
  if (step.stage != Stage::Run) json["command"] = name_of(kStages, step.stage);
  return json;
}

Step step_from(const Json& json, std::size_t batches) {
  const std::optional<Duration> later = parse_duration(json.value("later", "0s"));
  if (!later) throw UsageError("`later` is not a duration");
  Step step{named<StepKind>(kStepKinds, json, "do"),
            json.at("batch"),
            named<Attempt>(kAttempts, json, "attempt"),
            damage_from(json, "damage"),
            fault_from(json.value("fault", Json::object())),
            *later,
            json.value("time_zone", "")};
  step.rotates = json.value("rotates", false);
  if (json.contains("command")) step.stage = named<Stage>(kStages, json, "command");
  if (std::max(step.batch, step.fault.other_batch) >= batches)
    throw UsageError("a step names a batch that is not listed");
  return step;
}

SavedCase case_from(const Json& json) {
  if (!json.is_object() || !json.contains("case_version"))
    throw UsageError("not a saved case: it has no `case_version`");
  if (json["case_version"] != 1 && json["case_version"] != kCaseVersion) {
    throw UsageError(fmt::format("`case_version` is {}, and this rerunproof reads up to {}; upgrade it",
                                 json["case_version"].dump(), kCaseVersion));
  }
  const Json& project = json.at("project");
  SavedCase saved{
      .check = json.at("check"),
      .finding = json.at("finding"),
      .summary = json.value("summary", ""),
      .project = {project.at("path"), project.value("command", Names()), project.value("targets", Names()),
                  project.value("ignore", Names())},
      .terms = json.value("terms", ""),
      .volatiles = {json.value("volatile", std::set<std::string>()), json.value("hidden", std::set<std::string>())}};
  Scenario& scenario = saved.scenario;
  scenario.batches = batches_from(json.at("batches"));
  scenario.reference = batches_from(json.value("reference", Json::array()));
  scenario.apart = json.value("apart", false);
  scenario.records = json.value("records", std::size_t{0});
  const Json& steps = json.at("steps");
  if (steps.empty() || steps.size() > kMostSteps) throw UsageError(fmt::format("a case has 1 to {} steps", kMostSteps));
  for (const Json& step : steps) {
    scenario.steps.push_back(step_from(step, scenario.batches.size()));
    saved.like_points.push_back(step.value(Json::json_pointer("/fault/point/of"), std::uint64_t{0}));
  }
  return saved;
}

}  // namespace

std::string terms_of(const Config& config) {
  const Promises& promises = config.promises;
  DigestBuilder terms;
  terms.add(static_cast<std::uint64_t>(promises.on_reuse)).add(static_cast<std::uint64_t>(promises.on_late));
  terms.add(promises.max_lateness ? format_duration(*promises.max_lateness) : "");
  terms.add(config.deliver ? "deliver" : "").add(config.extract ? "extract" : "").add(config.manifest);
  for (const BatchSpec& batch : config.batches) terms.add(batch.id).add(batch.input);
  for (const RecordsSpec& records : all_records(config)) {
    terms.add(join(records.key, "\n")).add(records.version).add(records.partition).add(join(records.nullable, "\n"));
    // Only where they are set, so that cases saved before these keys existed keep their terms.
    for (const std::string& column : records.tie_breakers) terms.add("tie").add(column);
    for (const auto& [column, value] : records.deleted) terms.add("deleted").add(column).add(value);
    if (records.whole) terms.add("whole");
    if (!records.of.empty()) terms.add("of").add(records.of);
  }
  if (const auto& cut = config.cut) {
    terms.add("cut").add(cut->file).add(cut->by).add(cut->database).add(join(cut->load, "\n"));
    for (const auto& [table, column] : cut->tables) terms.add(table).add(column);
  }
  for (const std::string& table : config.start.drop) terms.add("drop").add(table);
  for (const std::string& table : config.start.empty) terms.add("empty").add(table);
  if (config.certify) {
    for (const contract::Capability capability : config.certify->unclaimed) terms.add(contract::name_of(capability));
  }
  if (promises.order == BatchOrder::Arrival) terms.add("arrival");
  return terms.finish().hex();
}

std::string to_json(const SavedCase& saved) {
  Json project = {{"path", saved.project.path}};
  if (!saved.project.command.empty()) project["command"] = saved.project.command;
  if (!saved.project.targets.empty()) project["targets"] = saved.project.targets;
  if (!saved.project.ignore.empty()) project["ignore"] = saved.project.ignore;
  Json json = {{"case_version", kCaseVersion},
               {"check", saved.check},
               {"finding", saved.finding},
               {"summary", saved.summary},
               {"project", project},
               {"terms", saved.terms},
               {"volatile", saved.volatiles.names},
               {"batches", to_json(saved.scenario.batches)}};
  if (!saved.volatiles.hidden.empty()) json["hidden"] = saved.volatiles.hidden;
  if (!saved.scenario.reference.empty()) json["reference"] = to_json(saved.scenario.reference);
  if (saved.scenario.apart) json["apart"] = true;
  if (saved.scenario.records > 0) json["records"] = saved.scenario.records;
  for (const Step& step : saved.scenario.steps) json["steps"].push_back(to_json(step));
  for (std::size_t step = 0; step < saved.like_points.size(); ++step) {
    if (saved.like_points[step] > 0) json["steps"][step]["fault"]["point"]["of"] = saved.like_points[step];
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

SavedCase case_from_json(const std::string& text, const std::string& file) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepestNesting) throw UsageError(fmt::format("nested deeper than {} levels", kDeepestNesting));
    return true;
  };
  const auto without_code = [](const std::string& message) { return message.substr(message.find("] ") + 2); };
  try {
    return case_from(Json::parse(text, limit_depth));
  } catch (const Json::parse_error& error) {
    const auto end = text.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte, text.size()));
    throw UsageError(
        fmt::format("{}:{}: {}", file, 1 + std::count(text.begin(), end, '\n'), without_code(error.what())));
  } catch (const Json::exception& error) {
    throw UsageError(fmt::format("{}: not a whole saved case: {}", file, without_code(error.what())));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw UsageError(fmt::format("{}: `hex` holds something other than pairs of hexadecimal digits", file));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", file, error.what()));
  }
}

}  // namespace rerunproof
