#include "setup/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/document.h"
#include "config/keys.h"
#include "config/load.h"
#include "model/text.h"
#include "scenarios/check.h"

namespace rerunproof {
namespace {
using Lines = std::vector<std::string>;

std::string quoted_text(const std::string& text) {
  return json_text({.kind = YamlNode::Kind::Scalar, .text = text, .is_quoted = true});
}

std::string list_of(Lines items) {
  for (std::string& item : items) item = yaml_scalar(item);
  return "[" + join(items, ", ") + "]";
}

// A file's name may hold anything, and must not end the comment that mentions it.
std::string comment(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  const std::string valid = quoted_text(text);
  if (valid.find("\uFFFD") != std::string::npos) text = valid;
  return "# " + text + "\n";
}

Lines entry_lines(const std::map<std::string, std::string>& entries) {
  Lines lines;
  for (const auto& [name, text] : entries) lines.push_back(yaml_scalar(name) + ": " + quoted_text(text));
  return lines;
}

std::string place_of(const std::string& location, const ServerOptions& server) {
  if (server.copy.empty()) return yaml_scalar(location);
  return "{copy: " + yaml_scalar(server.copy) + (server.rows ? ", rows: true}" : "}");
}

Lines target_lines(const Config& config) {
  Lines lines;
  for (const TargetSpec& target : config.targets)
    lines.push_back("- " + target.kind + ": " + place_of(target.location, target.server));
  return lines;
}

Lines batch_lines(const Config& config) {
  Lines lines;
  for (const BatchSpec& batch : config.batches) {
    if (batch.input.empty() && config.batches.size() == 1) continue;
    Lines fields = {"id: " + quoted_text(batch.id)};
    if (!batch.input.empty()) fields.push_back("input: " + yaml_scalar(batch.input));
    if (batch.is_fixed) fields.emplace_back("fixed: true");
    if (batch.at) fields.push_back("at: " + quoted_text(format_instant(*batch.at)));
    lines.push_back("- {" + join(fields, ", ") + "}");
  }
  return lines;
}

Lines cut_lines(const Config& config) {
  if (!config.cut) return {};
  const CutSpec& cut = *config.cut;
  Lines lines = {"tables: {" + join(entry_lines(cut.tables), ", ") + "}"};
  if (!cut.file.empty()) lines = {"file: " + yaml_scalar(cut.file), "by: " + yaml_scalar(cut.by)};
  if (!cut.database_kind.empty()) {
    lines.push_back(fmt::format("database: {{{}: {}}}", cut.database_kind, yaml_scalar(cut.database)));
  } else if (!cut.database.empty()) {
    lines.push_back("database: " + yaml_scalar(cut.database));
  }
  if (!cut.load.empty()) lines.push_back("load: " + list_of(cut.load));
  if (cut.into != 0) lines.push_back(fmt::format("into: {}", cut.into));
  return lines;
}

Lines start_lines(const StartSpec& start) {
  Lines lines;
  if (!start.drop.empty()) lines.push_back("drop: " + list_of(start.drop));
  if (!start.empty.empty()) lines.push_back("empty: " + list_of(start.empty));
  return lines;
}

Lines spec_lines(const RecordsSpec& records) {
  Lines lines = {"key: " + list_of(records.key)};
  if (!records.of.empty()) lines.insert(lines.begin(), "of: " + yaml_scalar(records.of));
  Lines order = records.tie_breakers;
  order.insert(order.begin(), records.version);
  if (!records.version.empty())
    lines.push_back("version: " + (order.size() > 1 ? list_of(order) : yaml_scalar(records.version)));
  if (!records.partition.empty()) lines.push_back("partition: " + yaml_scalar(records.partition));
  if (!records.nullable.empty()) lines.push_back("nullable: " + list_of(records.nullable));
  if (!records.deleted.empty()) lines.push_back("deleted: {" + join(entry_lines(records.deleted), ", ") + "}");
  if (records.whole) lines.emplace_back("whole: true");
  if (!records.table.empty()) lines.push_back("table: " + yaml_scalar(records.table));
  return lines;
}

Lines records_lines(const Config& config) {
  if (config.more_records.empty()) return config.records ? spec_lines(*config.records) : Lines();
  Lines lines;
  for (const RecordsSpec& spec : all_records(config)) {
    for (const std::string& line : spec_lines(spec)) lines.push_back((line.starts_with("of:") ? "- " : "  ") + line);
  }
  return lines;
}

class Writer {
 public:
  explicit Writer(const Draft& draft) : draft_(draft) {}

  // With no value, the example is written instead, as a comment.
  void key(const std::string& name, const std::string& meaning, const std::string& value, const std::string& example) {
    const auto notes = draft_.notes.find(name);
    if (value.empty() && example.empty() && notes == draft_.notes.end()) return;
    text_ += "\n" + comment(meaning);
    for (const std::string& note : notes == draft_.notes.end() ? Lines() : notes->second) text_ += comment(note);
    if (!value.empty()) text_ += name + ":" + (value.starts_with('\n') ? "" : " ") + value + "\n";
    if (value.empty() && !example.empty()) text_ += comment(name + ": " + example);
  }

  const std::string& text() const { return text_; }

 private:
  const Draft& draft_;
  std::string text_;
};

std::string block(const Lines& lines) { return lines.empty() ? "" : "\n  " + join(lines, "\n  "); }

Lines volatile_lines(const Config& config) {
  Lines lines;
  for (const auto& [name, kind] : config.volatiles)
    lines.push_back(yaml_scalar(name) + ": " + config_keys::kVolatility.at(static_cast<std::size_t>(kind)));
  return lines;
}

std::string depth_word(const Config& config) {
  if (!config.depth || config.depth == Depth::ByPace) return "";
  return config_keys::kDepth.at(static_cast<std::size_t>(*config.depth));
}

std::string list_if_any(const Lines& items) { return items.empty() ? "" : list_of(items); }

std::string command_value(const Command& command) {
  return command.is_script ? quoted_text(command.words.front()) : list_if_any(command.words);
}

}  // namespace

std::string yaml_scalar(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '/' || letter == '-';
  };
  const bool is_word =
      !text.empty() && text != "-" && lower_case(text) != "null" && std::ranges::all_of(text, is_plain);
  return is_word ? text : quoted_text(text);
}

Command one_after_another(const Command& first, const Command& second) {
  if (!first || !second) return first ? first : second;
  const auto script_of = [](Command command) {
    if (!command.is_script) std::ranges::transform(command.words, command.words.begin(), shell_quote);
    return join(command.words, " ");
  };
  return {{script_of(first) + "\n" + script_of(second)}, true};
}

Lines promise_lines(const Promises& promises) {
  Lines lines, by_arrival;
  if (promises.atomic != Atomic::Together)
    lines.push_back("atomic: " + config_keys::kAtomic.at(static_cast<std::size_t>(promises.atomic)));
  if (promises.on_reuse != OnReuse::Either)
    lines.emplace_back(promises.on_reuse == OnReuse::Reject ? "on_reuse: reject" : "on_reuse: replace");
  for (const std::string& name : promises.by_arrival) by_arrival.push_back(yaml_scalar(name) + ": arrival");
  if (promises.order == BatchOrder::Arrival)
    lines.push_back(by_arrival.empty() ? "order: arrival" : "order: {" + join(by_arrival, ", ") + "}");
  if (promises.max_lateness) lines.push_back("max_lateness: " + format_duration(*promises.max_lateness));
  return lines;
}

Config config_of(const Draft& draft) { return parse_config(yaml_of(draft), "", draft.config.folder, check_ids()); }

std::string yaml_of(const Draft& draft) {
  const Config& config = draft.config;
  Lines tolerated;
  for (const auto& [name, relative] : config.tolerance)
    tolerated.push_back(fmt::format("{}: {:.1e}", yaml_scalar(name), relative));

  Writer writer(draft);
  writer.key("run", "The pipeline. It runs many times, always on private copies of the files that it writes.",
             command_value(config.run), "");
  writer.key("setup", "Runs once in the copy, before the first batch.", command_value(config.setup), "");
  writer.key("deliver", "Brings each new batch to the source that the pipeline reads.", command_value(config.deliver),
             "");
  writer.key("rebuild", "Builds everything anew. It must give what the incremental runs gave.",
             command_value(config.rebuild), "");
  writer.key("previous", "The last release. This one must work on what it wrote.", "", "./last-release/load");
  writer.key("env", "Variables for the pipeline.", block(entry_lines(config.env)), "");
  writer.key("timeout", "For one run.", format_duration(config.timeout), "");
  writer.key("depth", "How large the samples of faults and generated batches are: full, light or quick.",
             depth_word(config), "");
  writer.key("strict", "A blind spot is something that the pipeline may change unseen. With true, one gives exit 3.",
             config.strict ? "true" : "", "true");
  writer.key(
      "blind_spots",
      "The blind spots that are harmless, each with the reason. A server that is listed here is reached for real.",
      block(entry_lines(config.blind_spots)), "{\"127.0.0.1:8080\": a read-only API}");
  writer.key("targets", "Where it leaves its results.", block(target_lines(config)), "");
  Lines sources;
  for (const SourceSpec& source : config.sources)
    sources.push_back(
        fmt::format("{}: {{{}: {}}}", source.name, source.kind, place_of(source.location, source.server)));
  writer.key("sources", "APIs, databases and buckets that it reads. A command reaches one as {source.NAME}.",
             block(sources), "{app: {postgres: throwaway}, shop: {http: \"python3 mock_api.py {port}\"}}");
  writer.key("scratch", "Logs and caches: no fault strikes them, and they are not compared.",
             list_if_any(config.scratch), "[logs]");
  writer.key("passthrough", "Files and folders that are written for real, and are never reset or struck.",
             list_if_any(config.passthrough), "");
  writer.key("side_effects",
             "Notifications and audit files: a replay must add none, and their failure must not publish twice.",
             list_if_any(config.side_effects), "[outbox]");
  writer.key("batches", "Oldest first. A command refers to one with {batch} and {input}. Two or more allow late-batch.",
             block(batch_lines(config)), config.cut ? "" : "[{id: \"2026-03-01\", input: data/2026-03-01.csv}]");
  writer.key("cut", "Makes the batches from these rows, which stay where they are.", block(cut_lines(config)), "");
  writer.key("start", "Tables whose earlier rows the copy starts without.", block(start_lines(config.start)), "");
  writer.key("manifest", "The manifest inside each batch's folder.",
             config.manifest.empty() ? "" : yaml_scalar(config.manifest), "");
  writer.key("records", "Allows generated batches, shaped like the samples: updates, repeats, NULLs, late events.",
             block(records_lines(config)), "{key: [order_id], version: updated_at, table: orders}");
  writer.key("metrics", "Queries that are compared like tables, and shown by value.", "",
             "{revenue: \"select order_date, sum(total) from orders group by 1\"}");
  writer.key("expect", "Queries that must return no row after any successful run.", block(entry_lines(config.expect)),
             "{no negative totals: \"select * from orders where total < 0\"}");
  writer.key("watermark", "A query for the pipeline's own record of how far it has got. Its last column is the bound.",
             "", "select source, upper_bound from watermarks");
  writer.key("promises", "What the pipeline claims. concurrent: runs may overlap. durable: it survives a power cut.",
             block(promise_lines(config.promises)),
             "{atomic: together, on_reuse: reject, on_late: apply, concurrent: false, durable: false}");
  writer.key(
      "volatile",
      "Columns that differ from run to run. clock: only whether it is NULL counts. surrogate: any unique values.",
      block(volatile_lines(config)), "");
  writer.key("ignore", "Columns that are not compared, each with the reason that the report shows.",
             block(entry_lines(config.ignore)), "");
  writer.key("tolerance", "The relative difference allowed in floats that are summed in varying order.",
             block(tolerated), "");
  writer.key("waive", "Checks whose findings are shown but do not fail the run, each with the reason.",
             block(entry_lines(config.waive)), "");
  return fmt::format(
      "# Written by `rerunproof init`. Check its guesses, then run `rerunproof run`.\nversion: {}\nname: {}\n{}",
      config_keys::kVersion, yaml_scalar(config.name), writer.text());
}

}  // namespace rerunproof
