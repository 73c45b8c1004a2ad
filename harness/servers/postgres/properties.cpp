#include "servers/postgres/properties.h"

#include <fmt/core.h>

#include "model/text.h"
#include "servers/postgres/sql_scanner.h"
#include "stores/store.h"

namespace rerunproof::postgres {
namespace {

constexpr const char* kNotAllowed = "42501";

// A role's own come last, as they override the database's.
constexpr const char* kSettings = R"(
select rolname, rolname is null or rolname = session_user,
       split_part(setting, '=', 1), substr(setting, strpos(setting, '=') + 1)
from pg_db_role_setting join pg_database d on d.oid = setdatabase left join pg_roles r on r.oid = setrole,
     unnest(setconfig) as setting
where datname = {0} order by setrole)";
enum SettingField { kSettingRole, kSettingHoldsForUs, kSettingName, kSettingValue };

// Statements, in order. A change of owner hands on the owner's grants, so it comes first.
constexpr const char* kOtherProperties = R"(
with source as (select *, {1}::text as clone from pg_database where datname = {0})
select 1, format('alter database %I owner to %I', clone, pg_get_userbyid(datdba)) from source
  where pg_get_userbyid(datdba) <> current_user and pg_has_role(datdba, 'usage')
union all select 2, format('revoke all on database %I from public, %I', clone, pg_get_userbyid(datdba)) from source
  where datacl is not null
union all select 3, format('grant %s on database %I to %s %s', privilege_type, clone,
                           case when grantee = 0 then 'public' else quote_ident(pg_get_userbyid(grantee)) end,
                           case when is_grantable then 'with grant option' end) from source, aclexplode(datacl)
union all select 4, format('comment on database %I is %L', clone, description)
  from source join pg_shdescription on objoid = oid and classoid = 'pg_database'::regclass
union all select 5, format('alter database %I connection limit %s', clone, datconnlimit) from source
  where datconnlimit > 0
order by 1)";

std::string setting_statement(const Connection& admin, const std::vector<std::string>& setting,
                              const std::string& clone) {
  const std::string& name = setting[kSettingName];
  const std::string value = admin.literal(setting[kSettingValue]);
  const std::string alter =
      fmt::format("alter {}database {} set {}",
                  setting[kSettingRole].empty() ? "" : "role " + quote_name(setting[kSettingRole]) + " in ", clone,
                  quote_name(name));
  // As a literal, such a list would become one quoted name.
  const bool is_list =
      is_one_of(name, {"search_path", "temp_tablespaces", "session_preload_libraries", "local_preload_libraries"});
  if (!is_list) return alter + " = " + value;
  return fmt::format("select set_config({}, {}, true); {} from current", admin.literal(name), value, alter);
}

}  // namespace

std::map<std::string, std::string> copy_properties(Connection& admin, const std::string& source,
                                                   const std::string& clone) {
  std::map<std::string, std::string> refused;
  for (const auto& setting : admin.run(fmt::format(kSettings, admin.literal(source)))) {
    try {
      admin.run(setting_statement(admin, setting, clone));
    } catch (const SqlError& error) {
      // Another role's settings hold only when it logs in, which the pipeline cannot make it do.
      if (setting[kSettingHoldsForUs] != "t") continue;
      if (error.code != kNotAllowed) throw;
      refused[setting[kSettingName]] = setting[kSettingValue];
    }
  }
  std::vector<std::string> statements;
  for (const auto& row : admin.run(fmt::format(kOtherProperties, admin.literal(source), admin.literal(clone))))
    statements.push_back(row[1]);
  if (!statements.empty()) admin.run(join(statements, "; "));
  return refused;
}

}  // namespace rerunproof::postgres
