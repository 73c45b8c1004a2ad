#include "servers/postgres/catalog.h"

#include <fmt/core.h>

#include "model/text.h"

namespace rerunproof::postgres {
namespace {

// Objects that users make have ids from 16384 up. One row for each column.
constexpr const char* kColumns = R"(
select n.nspname, c.relname, case when c.relkind = 'm' and not c.relispopulated then 'f' else c.relkind::text end,
       case when c.relkind = 'v' then pg_get_viewdef(c.oid) end, a.attname,
       case when a.atttypid < 16384 then format_type(a.atttypid, a.atttypmod) else 'text' end,
       (select t.typcategory in ('A', 'C') from pg_type t where t.oid = a.atttypid),
       (select array_position(i.indkey::int2[], a.attnum) from pg_index i
        where i.indrelid = c.oid and i.indisunique and i.indpred is null and i.indexprs is null
        order by not i.indisprimary, i.indexrelid limit 1), c.oid, c.relkind = 'f',
       case when c.relkind = 'p' then (select string_agg(l.oid::regclass::text, E'\n') filter (where l.relkind <> 'f')
                                       from pg_partition_tree(c.oid) join pg_class l on l.oid = relid
                                       having bool_or(l.relkind = 'f')) end
from pg_class c join pg_namespace n on n.oid = c.relnamespace
left join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
where c.oid >= 16384 and c.relkind in ('r', 'p', 'm', 'v', 'f', 'S') and not c.relispartition and c.relpersistence <> 't'
order by c.oid, a.attnum)";
enum Field { kSchema, kName, kKind, kViewQuery, kColumn, kType, kIsNested, kKeyPosition, kId, kIsForeign, kLocalParts };

constexpr const char* kOtherObjects = R"(
with own as (select * from pg_class where oid >= 16384 and relkind <> 't' and relpersistence <> 't'
             and relnamespace <> 'pg_toast'::regnamespace)
select concat_ws(' ', oid::regclass, relkind, relpersistence, relispopulated, relrowsecurity, relacl, reloptions,
                 pg_get_expr(relpartbound, oid), case when relkind in ('i', 'I') then pg_get_indexdef(oid) end,
                 case when relkind = 'p' then pg_get_partkeydef(oid) end) from own
union all select concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, attidentity)
  from pg_attribute where attrelid >= 16384 and attrelid in (select oid from own) and attnum > 0 and not attisdropped
union all select concat_ws(' ', adrelid::regclass, adnum, pg_get_expr(adbin, adrelid)) from pg_attrdef
union all select concat_ws(' ', indexrelid::regclass, 'invalid') from pg_index where indexrelid >= 16384 and not indisvalid
union all select concat_ws(' ', inhrelid::regclass, inhparent::regclass) from pg_inherits
union all select concat_ws(' ', seqrelid::regclass, seqstart, seqincrement, seqmin, seqmax, seqcycle) from pg_sequence
union all select concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid)) from pg_constraint where oid >= 16384
union all select concat_ws(' ', tgrelid::regclass, tgenabled, case when not tgisinternal then pg_get_triggerdef(oid) end)
  from pg_trigger
union all select pg_get_ruledef(oid) from pg_rewrite where oid >= 16384
union all select concat_ws(' ', polrelid::regclass, polname, pg_get_expr(polqual, polrelid)) from pg_policy
union all select case when prokind = 'a' then oid::regprocedure::text else pg_get_functiondef(oid) end
  from pg_proc where oid >= 16384
union all select concat_ws(' ', oid::regtype, typtype, typbasetype::regtype) from pg_type where oid >= 16384
union all select concat_ws(' ', enumtypid::regtype, enumsortorder, enumlabel) from pg_enum
union all select concat_ws(' ', nspname, nspacl) from pg_namespace where nspname !~ '^pg_'
union all select concat_ws(' ', extname, extversion) from pg_extension
union all select concat_ws(' ', pg_describe_object(classoid, objoid, objsubid), description)
  from pg_description where objoid >= 16384
union all select concat_ws(' ', oid, md5(lo_get(oid))) from pg_largeobject_metadata where pg_has_role(lomowner, 'usage')
union all select concat_ws(' ', datdba::regrole, datconnlimit, shobj_description(oid, 'pg_database'),
                           (select array_agg((grantee, privilege_type, is_grantable)::text order by grantee, privilege_type)
                            from aclexplode(coalesce(datacl, acldefault('d', datdba)))))
  from pg_database where datname = current_database()
union all select concat_ws(' ', setrole::regrole, setconfig) from pg_db_role_setting
  where setdatabase = (select oid from pg_database where datname = current_database()))";

Stored describe(TextRows::const_iterator first, TextRows::const_iterator last) {
  const std::vector<std::string>& head = *first;
  const char kind = head[kKind].front();
  Stored stored = {.table = {.name = head[kSchema] == "public" ? head[kName] : head[kSchema] + "." + head[kName]},
                   .sql_name = quote_name(head[kSchema]) + "." + quote_name(head[kName]),
                   .id = head[kId],
                   .is_foreign = head[kIsForeign] == "t" || !head[kLocalParts].empty()};
  std::vector<std::string> selected;
  std::vector<std::string> declared;
  std::map<int, std::string> key;
  for (auto row = first; row != last; ++row) {
    const std::string& column = (*row)[kColumn];
    if (column.empty() || (kind == 'S' && column == "log_cnt")) continue;
    stored.table.columns.push_back(column);
    selected.push_back((*row)[kIsNested] == "t" ? "to_json(" + quote_name(column) + ")" : quote_name(column));
    declared.push_back(quote_name(column) + " " + (*row)[kType]);
    if (!(*row)[kKeyPosition].empty()) key[std::stoi((*row)[kKeyPosition])] = column;
  }
  for (const auto& [position, column] : key) stored.table.key.push_back(column);
  stored.table.kind = kind == 'S'                  ? Table::Kind::Internal
                      : kind == 'v' || kind == 'f' ? Table::Kind::View
                                                   : Table::Kind::Data;
  stored.table.definition = fmt::format("create schema if not exists {}; ", quote_name(head[kSchema])) +
                            (kind == 'v' ? fmt::format("create view {} as {}", stored.sql_name, head[kViewQuery])
                                         : fmt::format("create table {} ({})", stored.sql_name, join(declared, ", ")));
  stored.select = fmt::format("select {} from {}{}", join(selected, ", "), kind == 'r' ? "only " : "", stored.sql_name);
  if (head[kLocalParts].empty()) return stored;
  // To read a foreign partition would be to connect to its server.
  std::vector<std::string> parts = split(head[kLocalParts], '\n');
  for (std::string& part : parts) part = fmt::format("select {} from only {}", join(selected, ", "), part);
  stored.select = join(parts, " union all ");
  return stored;
}

}  // namespace

std::map<std::string, Stored> read_catalog(Connection& connection) {
  const TextRows rows = connection.run(kColumns);
  std::map<std::string, Stored> catalog;
  for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
    while (last != rows.end() && (*last)[kSchema] == (*first)[kSchema] && (*last)[kName] == (*first)[kName]) ++last;
    Stored stored = describe(first, last);
    // The table "a.b" in public must not hide the table b in a.
    if (catalog.contains(stored.table.name)) stored.table.name = stored.sql_name;
    catalog[stored.table.name] = stored;
  }
  return catalog;
}

Digest digest_of_other_objects(Connection& connection) {
  Digest sum;
  for (const auto& row : connection.run(kOtherObjects)) sum += digest_of(row.front());
  return sum;
}

}  // namespace rerunproof::postgres
