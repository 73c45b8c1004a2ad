#include "setup/server_guess.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "model/target_kind.h"
#include "model/text.h"
#include "model/urls.h"
#include "servers/kind.h"
#include "setup/project_text.h"
#include "setup/schema_files.h"

namespace rerunproof {
namespace {

bool is_mostly_a_source(const TargetSpec& server) { return find_server_kind(server.kind)->is_mostly_a_source; }

// A library's own telemetry goes to a host that the user never wrote down.
bool is_named_by_the_user(const std::string& url, const std::string& text) {
  const std::string host = parse_url(url).host;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).find("//" + host) != std::string_view::npos) return true;
  }
  return mentions_any(text, {host});
}

}  // namespace

Config with_postgres_if_mentioned(Config config, const std::string& text) {
  const bool is_mentioned = mentions_any(
      text, {"psql", "psycopg", "postgres", "asyncpg", "pg8000", "pgloader", "PGHOST", "'pg'", "\"pg\"", "/pgx"});
  if (config.targets.empty() && is_mentioned && find_server_kind("postgres")->find())
    config.targets = {{"postgres", kThrowaway}};
  return config;
}

bool add_refused_databases(Config& config, const RunNotes& notes) {
  const std::size_t before = config.targets.size();
  for (const std::string& kind : notes.refused_databases()) {
    if (!uses_server(config, kind)) config.targets.push_back({kind, kThrowaway});
  }
  return config.targets.size() > before;
}

void add_written_servers(Config& config, const Survey& survey) {
  for (const auto& [server, use] : survey.servers) {
    if (use == ServerUse::Run && !is_mostly_a_source(server) && !uses_server(config, server.kind))
      config.targets.push_back(server);
  }
}

void add_other_servers(Draft& draft, const Survey& survey, const std::string& text) {
  Config& config = draft.config;
  for (const auto& [server, use] : survey.servers) {
    if (use == ServerUse::None || uses_server(config, server.kind)) continue;
    const bool is_target =
        is_mostly_a_source(server) ? config.targets.empty() && use == ServerUse::Run : use == ServerUse::Setup;
    if (is_target) {
      config.targets.push_back(server);
    } else {
      config.sources.push_back(
          {.name = server.kind, .kind = server.kind, .location = kThrowaway, .server = server.server});
    }
  }
  for (const std::string& url : survey.posted_to) {
    if (!is_named_by_the_user(url, text)) continue;
    config.side_effects.push_back(url);
    draft.notes["side_effects"].push_back(
        fmt::format("It POSTs to {}, and does not need the reply. Each request is a notice, and none is sent.", url));
  }
}

std::string advice_on_tables(const Config& config, const RunNotes& notes) {
  if (!notes.missing_table()) return "";
  const MissingTable missing = *notes.missing_table();
  const ServerKind& kind = *find_server_kind(missing.kind);
  std::vector<std::string> commands;
  for (const std::string& file : schema_files(config.folder)) {
    commands.push_back(fmt::format(fmt::runtime(kind.schema_command), fmt::arg("file", shell_quote(file)),
                                   fmt::arg("database", shell_quote(missing.database))));
  }
  return fmt::format(
      "It needs a table that its throwaway {} lacks. Give init {}, or --copy {}://USER@HOST/{} to start from the "
      "schema "
      "of a real database, which is only read.",
      kind.noun,
      commands.empty() ? "a --setup that makes its tables" : "--setup " + shell_quote(join(commands, " && ")),
      kind.name, missing.database);
}

}  // namespace rerunproof
