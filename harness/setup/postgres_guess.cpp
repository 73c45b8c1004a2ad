#include "setup/postgres_guess.h"

#include <algorithm>

#include "model/target_kind.h"
#include "model/text.h"
#include "servers/postgres/throwaway.h"
#include "setup/project_text.h"

namespace rerunproof {
namespace {

TargetSpec throwaway_postgres() { return {"postgres", "throwaway"}; }

}  // namespace

Config with_postgres_if_mentioned(Config config, const std::string& text) {
  const bool is_mentioned = mentions_any(
      text, {"psql", "psycopg", "postgres", "asyncpg", "pg8000", "pgloader", "PGHOST", "'pg'", "\"pg\"", "/pgx"});
  if (config.targets.empty() && is_mentioned && postgres::installed_server()) config.targets = {throwaway_postgres()};
  return config;
}

void add_postgres_target(Config& config) {
  const auto is_server = [](const TargetSpec& target) { return kind_of(target).is_server(); };
  if (std::ranges::none_of(config.targets, is_server)) config.targets.push_back(throwaway_postgres());
}

std::string postgres_hint(const Config& config, const RunNotes& notes, const std::string& output) {
  std::string seen = join(notes.notes(), " ") + output;
  for (const BlindSpot& spot : notes.blind_spots()) seen += spot.name + " ";
  const bool has_one = std::ranges::count(config.targets, throwaway_postgres()) > 0;
  if (has_one && mentions_any(output, {"does not exist"})) {
    return "The PG* variables lead it to an empty throwaway PostgreSQL, so give init a --setup that makes its tables. "
           "If it only reads from your own server, name what it writes with --target.";
  }
  if (!mentions_any(seen, {":5432", ".s.PGSQL.", "port 5432"})) return "";
  if (has_one)
    return "It connects to a PostgreSQL of its own choice. To have that tested, let it use the PG* variables.";
  if (!std::ranges::all_of(config.targets, is_on_disk)) return "";
  return "It connects to PostgreSQL. Let it take its connection from the PG* variables or {dsn}, and give init "
         "--target postgres:throwaway, with a --setup that makes its tables.";
}

}  // namespace rerunproof
