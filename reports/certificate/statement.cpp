#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/error.h"
#include "model/text.h"
#include "reports/certificate/certificate.h"
#include "reports/names.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {
using Json = nlohmann::ordered_json;

constexpr const char* kInTotoType = "https://in-toto.io/Statement/v1";

// It follows the contract's version, so that a reader which knows of no capabilities cannot overlook a missing one.
std::string predicate_type(unsigned contract_version) {
  return fmt::format("urn:rerunproof:certificate:v{}", std::max(contract_version, 1U));
}

Json descriptor(const FileDigest& file) {
  return {{"name", bytes_to_utf8(file.name)}, {"digest", {{"sha256", file.sha256}}}};
}

FileDigest file_from(const Json& descriptor) {
  return {utf8_to_bytes(descriptor.at("name").get<std::string>()), descriptor.at("digest").at("sha256")};
}

Level level_from(const Json& name) {
  if (const auto level = level_named(name.get<std::string>())) return *level;
  throw UsageError("its statement names an unknown level");
}

Status status_from(const Json& name) {
  constexpr auto kNames = names_of(Status{});
  const auto* found = std::ranges::find(kNames, name.get<std::string>());
  if (found == kNames.end()) throw UsageError("its statement names an unknown status");
  return static_cast<Status>(found - kNames.begin());
}

Json predicate_of(const Certificate& certificate) {
  Json clauses = Json::array();
  for (const ClauseResult& clause : certificate.grade.clauses) {
    clauses.push_back({{"number", clause.number},
                       {"title", clause.title},
                       {"level", name_of(clause.level)},
                       {"status", name_of(clause.status)},
                       {"claimed", clause.claimed},
                       {"met", clause.met},
                       {"note", clause.note}});
  }
  const Coverage& coverage = certificate.coverage;
  return {{"name", certificate.name},
          {"level", name_of(certificate.grade.level)},
          {"shortfalls", certificate.grade.shortfalls},
          {"capabilities",
           {{"claimed", capabilities_in(certificate.grade, true)},
            {"not_claimed", capabilities_in(certificate.grade, false)}}},
          {"contract_version", certificate.contract_version},
          {"harness_version", certificate.harness_version},
          {"issued", certificate.issued},
          {"seed", std::to_string(certificate.seed)},  // As text: many JSON readers round a 64-bit number.
          {"cases", certificate.cases},
          {"config", descriptor(certificate.config)},
          {"report", descriptor(certificate.report)},
          {"datasets", certificate.datasets},
          {"columns", certificate.columns},
          {"targets", certificate.targets},
          {"delivered", certificate.is_delivered},
          {"notices", certificate.notices},
          {"binds_files_read", certificate.binds_files_read},
          {"sizes", certificate.sizes},
          {"coverage",
           {{"points", coverage.points},
            {"points_covered", coverage.points_covered},
            {"distinct_states", coverage.distinct_states},
            {"pipeline_runs", coverage.pipeline_runs},
            {"cut_short", coverage.cut_short},
            {"scenarios", certificate.scenarios}}},
          {"blind_spots", certificate.blind_spots},
          {"waivers", certificate.waivers},
          {"ignored", certificate.ignored},
          {"clauses", clauses}};
}

Certificate certificate_from(const Json& predicate) {
  const Json& coverage = predicate.at("coverage");
  Certificate certificate{
      .name = predicate.at("name"),
      .config = file_from(predicate.at("config")),
      .report = file_from(predicate.at("report")),
      .contract_version = predicate.at("contract_version"),
      .harness_version = predicate.at("harness_version"),
      .issued = predicate.at("issued"),
      .seed = Json::parse(predicate.at("seed").get<std::string>()),
      .cases = predicate.at("cases"),
      .datasets = predicate.at("datasets"),
      .targets = predicate.at("targets"),
      .grade = {.level = level_from(predicate.at("level")), .shortfalls = predicate.at("shortfalls")},
      .coverage = {.points = coverage.at("points"),
                   .points_covered = coverage.at("points_covered"),
                   .distinct_states = coverage.at("distinct_states"),
                   .pipeline_runs = coverage.at("pipeline_runs"),
                   .cut_short = coverage.at("cut_short")},
      .scenarios = coverage.at("scenarios"),
      .waivers = predicate.at("waivers"),
      .ignored = predicate.at("ignored"),
      .binds_files_read = predicate.value("binds_files_read", false),
      .is_delivered = predicate.value("delivered", false),
      .notices = predicate.value("notices", ""),
      .columns = predicate.value("columns", Json::object()),
      .sizes = predicate.value("sizes", Json::object()),
      .blind_spots = predicate.value("blind_spots", Json::object())};
  for (const Json& clause : predicate.at("clauses")) {
    certificate.grade.clauses.push_back({.number = clause.at("number"),
                                         .title = clause.at("title"),
                                         .level = level_from(clause.at("level")),
                                         .status = status_from(clause.at("status")),
                                         .met = clause.at("met"),
                                         .note = clause.at("note"),
                                         .claimed = clause.value("claimed", true)});
  }
  return certificate;
}

}  // namespace

Certificate certificate_for(const Config& config, const Report& report, unsigned cases) {
  Certificate certificate{.name = report.name,
                          .contract_version = config.certify->version,
                          .harness_version = report.harness_version,
                          .issued = report.started,
                          .seed = report.seed,
                          .cases = cases,
                          .grade = grade(config, report, cases),
                          .coverage = report.coverage,
                          .waivers = config.waive,
                          .ignored = config.ignore,
                          .is_delivered = config.certify->is_delivered,
                          .sizes = sizes_reached(*config.certify, report, cases)};
  for (const contract::Dataset& dataset : config.certify->datasets) {
    certificate.datasets.push_back(dataset.name);
    std::vector<std::string> columns;
    for (const contract::Column& column : dataset.columns) columns.push_back(column.name + " " + type_name(column));
    certificate.columns[dataset.name] = join(columns, ", ");
  }
  if (const std::optional<Delivery>& promised = config.promises.notices)
    certificate.notices = kDeliveryNames.at(static_cast<std::size_t>(*promised));
  for (const BlindSpot& spot : report.blind_spots) certificate.blind_spots.emplace(spot.name, spot.reason);
  for (const TargetSpec& target : config.targets) certificate.targets.push_back(target.kind);
  for (const CheckResult& check : report.checks) certificate.scenarios[check.id] = check.cases;
  for (const Mask& mask : report.masks) certificate.ignored.emplace(mask.name, mask.reason);
  return certificate;
}

std::string render_statement(const Certificate& certificate) {
  Json subjects = Json::array();
  for (const FileDigest& file : certificate.publisher) subjects.push_back(descriptor(file));
  const Json statement = {{"_type", kInTotoType},
                          {"subject", subjects},
                          {"predicateType", predicate_type(certificate.contract_version)},
                          {"predicate", predicate_of(certificate)}};
  return statement.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Certificate parse_statement(const std::string& text) {
  try {
    const Json statement = Json::parse(text);
    if (statement.at("_type") != kInTotoType) throw UsageError("it holds no in-toto statement of version 1");
    const std::string type = statement.at("predicateType");
    if (type != predicate_type(1) && type != predicate_type(contract::kNewestVersion)) {
      throw UsageError(
          fmt::format("its predicate is {}, and this rerunproof reads up to {}; a newer one needs an upgrade",
                      printable(type, 100), predicate_type(contract::kNewestVersion)));
    }
    Certificate certificate = certificate_from(statement.at("predicate"));
    for (const Json& subject : statement.at("subject")) certificate.publisher.push_back(file_from(subject));
    return certificate;
  } catch (const Json::exception& error) {
    throw UsageError("its statement is malformed: " + printable(error.what(), 200));
  }
}

}  // namespace rerunproof
