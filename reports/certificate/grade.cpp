#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "model/target_kind.h"
#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/certificate/certificate.h"
#include "reports/certificate/clauses.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;

using Clauses = std::vector<Clause>;

// How many scenarios each generating check must have been asked for, by Level.
constexpr unsigned kFewestCases[] = {0, 5, 10, kCertifyCases};

bool has(const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

struct Shortfall {
  Status status;
  std::string note;
};

std::optional<Shortfall> breach_of(const Clause& clause, const Clauses& clauses, const Report& report) {
  for (const CheckResult& check : report.checks) {
    for (const Finding& finding : check.findings) {
      if (check.status != Status::Waived && clause_broken_by(clauses, check.id, finding) == &clause)
        return Shortfall{Status::Fail, check.id + ": " + finding.summary};
    }
  }
  return std::nullopt;
}

// Whether the check was not needed, since the publisher has nothing for it to try.
bool is_moot(const std::string& id, const Config& config) {
  // The model compares every row in any case.
  if (id == "isolation") return config.records->partition.empty();
  return id == "connection" && !has_proxies(config);
}

// Why a check that found nothing against the clause still does not vouch for it.
std::optional<Shortfall> gap_in(const std::string& id, const Clause& clause, const Clauses& clauses,
                                const Config& config, const Report& report) {
  const CheckResult* check = find_check(report, id);
  if (config.waive.contains(id)) return Shortfall{Status::Waived, id + " is waived: " + config.waive.at(id)};
  if (is_moot(id, config)) return std::nullopt;
  if (check == nullptr) return Shortfall{Status::Skipped, id + " did not run"};
  const std::string why = check->reason ? ": " + *check->reason : "";
  if (check->status == Status::Skipped) return Shortfall{Status::Skipped, id + " was skipped" + why};
  if (check->status != Status::Pass && check->findings.empty()) {
    return Shortfall{Status::Inconclusive, id + " is inconclusive" + why};
  }
  // A scenario is judged up to its first violation, which may hide others.
  for (const Finding& finding : check->findings) {
    const Clause& broken = *clause_broken_by(clauses, id, finding);
    if (broken.level > clause.level) continue;
    return Shortfall{Status::Inconclusive, fmt::format("{} stopped at a breach of clause {}", id, broken.number)};
  }
  if (check->cases == 0 || cases_not_run(*check) > 0) return Shortfall{Status::Inconclusive, id + " was cut short"};
  if (id == "model" && check->not_judged > 0 && clause.level > Level::ReplaySafe)
    return Shortfall{Status::Inconclusive, "a large batch timed out; raise `timeout`"};
  return std::nullopt;
}

// The harness cannot fail a database server's disk or cut its power. Empty unless that is all that keeps the check
// from running. A `command` target gets no such excuse, as it could wrap any file.
std::string left_to_the_server(const std::string& id, const Config& config) {
  std::set<std::string> products;
  for (const TargetSpec& target : config.targets) {
    if (!kind_of(target).is_server()) return "";
    products.insert(kind_of(target).noun);
  }
  const std::string server = join({products.begin(), products.end()}, " or ");
  if (id == "io-error")
    return fmt::format("tested with signals and dropped connections only: the {} server's disk was not made to fail",
                       server);
  if (id == "power-loss" && config.promises.durable)
    return fmt::format("not tested: it rests on the {} server's own durability", server);
  return "";
}

ClauseResult judge_clause(const Clause& clause, const Clauses& clauses, const Config& config, const Report& report) {
  if (clause.capability && !config.certify->claims(*clause.capability)) {
    return {clause.number, clause.title,
            clause.level,  Status::Skipped,
            false,         "capability: " + contract::name_of(*clause.capability),
            false};
  }
  ClauseResult result{clause.number, clause.title, clause.level, Status::Pass, true};
  std::optional<Shortfall> shortfall = breach_of(clause, clauses, report);
  for (const std::string& id : clause.checks()) {
    if (shortfall) break;
    shortfall = gap_in(id, clause, clauses, config, report);
    const std::string excuse = shortfall && shortfall->status == Status::Skipped ? left_to_the_server(id, config) : "";
    if (excuse.empty()) continue;
    result.status = Status::Skipped;
    result.note = excuse;
    shortfall.reset();
  }
  return shortfall ? ClauseResult{clause.number, clause.title, clause.level, shortfall->status, false, shortfall->note}
                   : result;
}

// Whether a pattern matches a name in the mapping, or a column of one. A query's names cannot be told from its other
// words, so each word counts as a relation and as a column.
bool matches_a_mapped_name(const std::string& pattern, std::string mapped, Names columns) {
  std::ranges::replace_if(
      mapped, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  Names words = split(mapped, ' ');
  std::erase(words, "");
  columns.insert(columns.end(), words.begin(), words.end());
  for (const std::string& word : words) {
    for (const std::string& relation : {word, "main." + word, "public." + word}) {
      const auto matches = [&](const std::string& column) {
        return matches_wildcard(pattern, relation + "." + column);
      };
      if (matches_wildcard(pattern, relation) || std::ranges::any_of(columns, matches)) return true;
    }
  }
  return false;
}

// Whether a mask hides a relation that the mapping reads, or a column of one that the contract covers.
bool hides_the_contract(const std::string& mask, const Config& config) {
  const contract::Mapping& mapping = *config.certify;
  Names relations = {mapping.ledger};
  Names columns;
  if (mapping.claims(contract::Capability::Ledger)) columns.emplace_back(contract::kBatchColumn);
  for (const contract::Dataset& dataset : mapping.datasets) {
    relations.insert(relations.end(), {dataset.facts, dataset.history});
    for (const contract::Column& column : dataset.columns) columns.push_back(lower_case(column.name));
  }
  std::string mapped = config.watermark;
  for (const std::string& relation : relations) {
    mapped += " " + relation + " " + (config.metrics.contains(relation) ? config.metrics.at(relation) : "");
  }
  mapped = lower_case(mapped);
  const std::string name = lower_case(mask.substr(mask.rfind('/') + 1));
  const Names parts = split(name, '.');
  if (name.find('*') != std::string::npos) {
    const std::string unqualified = parts.size() > 2 ? parts[parts.size() - 2] + "." + parts.back() : name;
    if (matches_a_mapped_name(unqualified, mapped, columns)) return true;
  }
  if (contract::has_word(mapped, parts.back()) && parts.size() == 1) return true;
  const bool is_contract_column = has(columns, parts.back()) || contract::has_word(mapped, parts.back());
  return parts.size() > 1 && is_contract_column && contract::has_word(mapped, parts[parts.size() - 2]);
}

void add_weakenings(Names& shortfalls, const Config& config, const Report& report) {
  if (report.reason) shortfalls.push_back("the run is in doubt: " + *report.reason);
  if (const std::string spots = blind_spot_phrase(report); report.strict && !spots.empty())
    shortfalls.push_back("the run is strict, and has " + spots);
  std::set<std::string> masks;
  for (const auto& [name, kind] : config.volatiles) masks.insert(name);
  for (const Mask& mask : report.masks) masks.insert(mask.name);
  for (const auto& [name, why] : config.ignore) masks.insert(name);
  for (const auto& [name, relative] : config.tolerance) masks.insert(name);
  for (const std::string& mask : masks) {
    if (hides_the_contract(mask, config))
      shortfalls.push_back(mask + " is part of the contract, and is not compared exactly");
  }
}

Names shortfalls_for(Level level, const std::vector<ClauseResult>& results, const Config& config,
                     const Report& report) {
  Names shortfalls;
  if (level == Level::ReplaySafe) add_weakenings(shortfalls, config, report);
  Names unmet;
  for (const ClauseResult& result : results) {
    if (result.level == level && result.claimed && !result.met) unmet.push_back(std::to_string(result.number));
  }
  if (unmet.size() == 1) shortfalls.push_back(fmt::format("clause {} is not met", unmet.front()));
  if (unmet.size() > 1) shortfalls.push_back(fmt::format("clauses {} are not met", join(unmet, ", ")));
  const Coverage& coverage = report.coverage;
  if (level == Level::CrashSafe && (coverage.points == 0 || coverage.points_covered < coverage.points)) {
    shortfalls.push_back(fmt::format("{} of {} kill points were covered", coverage.points_covered, coverage.points));
  }
  if (level == Level::Hardened && coverage.cut_short) shortfalls.emplace_back("the budget ran out");
  const auto is_needed = [](const auto& waiver) { return is_in_the_contract(waiver.first); };
  if (level == Level::Hardened && std::ranges::any_of(config.waive, is_needed))
    shortfalls.emplace_back("the config has a waiver");
  // A kill may leave anything in a blind spot. To accept one is the vendor's word, as a waiver is.
  if (const std::string spots = blind_spot_phrase(report); level == Level::CrashSafe && !spots.empty())
    shortfalls.push_back("the run has " + spots);
  if (level == Level::Hardened && !report.blind_spots.empty())
    shortfalls.push_back("the config accepts the blind spot " + report.blind_spots.front().name);
  return shortfalls;
}

}  // namespace

const std::vector<std::string>& level_names() {
  static const Names names = {"none", "replay-safe", "crash-safe", "hardened"};
  return names;
}

std::optional<Level> level_named(std::string_view name) {
  const auto found = std::ranges::find(level_names(), name);
  if (found == level_names().end()) return std::nullopt;
  return static_cast<Level>(found - level_names().begin());
}

Grade grade(const Config& config, const Report& report, unsigned cases) {
  Grade result;
  const Clauses clauses = clauses_for(*config.certify);
  for (const Clause& clause : clauses) result.clauses.push_back(judge_clause(clause, clauses, config, report));
  for (const Level level : {Level::ReplaySafe, Level::CrashSafe, Level::Hardened}) {
    result.shortfalls = shortfalls_for(level, result.clauses, config, report);
    if (const unsigned fewest = kFewestCases[static_cast<std::size_t>(level)]; cases < fewest) {
      result.shortfalls.push_back(fmt::format("it needs --cases {} or more, and had {}", fewest, cases));
    }
    if (!result.shortfalls.empty()) break;
    result.level = level;
  }
  return result;
}

std::vector<std::string> capabilities_in(const Grade& grade, bool claimed) {
  Names names;
  for (const ClauseResult& clause : grade.clauses) {
    std::string name = capability_of_clause(clause.number);
    if (!name.empty() && clause.claimed == claimed && !has(names, name)) names.push_back(std::move(name));
  }
  return names;
}

bool has_capability(const Grade& grade, const std::string& name) {
  const auto falls_short = [&](const ClauseResult& clause) {
    return capability_of_clause(clause.number) == name && !clause.met;
  };
  return has(capabilities_in(grade, true), name) && std::ranges::none_of(grade.clauses, falls_short);
}

}  // namespace rerunproof
