#include "servers/postgres/structure.h"

#include <fmt/core.h>

#include <algorithm>

namespace rerunproof::postgres {
namespace {

using Names = std::vector<std::string>;

// A table's id, a description and a definition. No name of an index, a constraint or a trigger is among them.
constexpr const char* kShape = R"(
with own as (select oid as id, coalesce(pg_partition_root(oid)::oid, oid) as root, relkind, relpersistence,
                    relispartition, case when relispartition then ' on a partition' end as place,
                    pg_get_expr(relpartbound, oid) as bound
             from pg_class where oid >= 16384 and relkind in ('r', 'p', 'm', 'v') and relpersistence <> 't')
select root, concat(case when indisprimary then 'primary key' when indisunique then 'unique key'
                         when indisexclusion then 'exclusion constraint' else 'index' end, ' (',
         (select string_agg(coalesce(attname::text, 'an expression'), ', ' order by n)
          from unnest(indkey::int2[]) with ordinality as k(number, n)
          left join pg_attribute on attrelid = indrelid and attnum = number where n <= indnkeyatts), ')',
         case when indpred is not null then ' on some rows' end, place),
       concat(substring(pg_get_indexdef(indexrelid) from ' USING .*'), indimmediate, bound)
  from own join pg_index on indrelid = id
  where indisvalid and not exists (select from pg_inherits where inhrelid = indexrelid)
union all select root, concat(case contype when 'f' then 'foreign key (' else 'check constraint (' end,
         (select string_agg(attname::text, ', ' order by array_position(conkey, attnum)) from pg_attribute
          where attrelid = id and attnum = any (conkey)), ')', case contype when 'f' then ' to ' || confrelid::regclass end,
         place, case when not convalidated then ' that is not validated' end,
         case when exists (select from pg_trigger where tgconstraint = c.oid and tgenabled = 'D')
              then ' that is disabled' end),
       concat(pg_get_constraintdef(c.oid), bound)
  from own join pg_constraint c on conrelid = id where contype in ('c', 'f') and conparentid = 0
    and (conislocal or not relispartition)
union all select root, concat('NOT NULL constraint (', attname, ')'), ''
  from own join pg_attribute on attrelid = id where attnotnull and attnum > 0 and not attisdropped and not relispartition
union all select root, concat(case tgenabled when 'D' then 'disabled ' end, 'trigger on ',
         concat_ws(' or ', case when tgtype & 4 > 0 then 'insert' end, case when tgtype & 16 > 0 then 'update' end,
                   case when tgtype & 8 > 0 then 'delete' end, case when tgtype & 32 > 0 then 'truncate' end)),
       concat(substring(pg_get_triggerdef(t.oid) from ' (?:BEFORE|AFTER|INSTEAD OF) .*'), tgenabled,
              (select prosrc from pg_proc where oid = tgfoid))
  from own join pg_trigger t on tgrelid = id where not tgisinternal and not relispartition
union all select root, concat(case relkind when 'm' then 'materialized ' end, 'view ', id::regclass), pg_get_viewdef(id)
  from own where relkind in ('v', 'm')
union all select root, concat('grant of ', privilege_type, ' (' || attname || ')', ' to ',
         case grantee when 0 then 'PUBLIC' else grantee::regrole::text end), bool_or(is_grantable)::text
  from own join pg_class c on c.oid = id,
       lateral (select null::name, relacl union all select attname, attacl from pg_attribute
                where attrelid = id and not attisdropped) as rights(attname, list), aclexplode(list)
  where grantee <> relowner and not own.relispartition group by 1, 2
union all select root, 'row-level security setting', relforcerowsecurity::text
  from own join pg_class c on c.oid = id where relrowsecurity and not own.relispartition
union all select root, 'row-level security policy',
       concat_ws(' ', polcmd, polpermissive, array(select role::regrole::text from unnest(polroles) as role order by 1),
                 pg_get_expr(polqual, id), 'check', pg_get_expr(polwithcheck, id))
  from own join pg_policy on polrelid = id where not relispartition
union all select root, concat('UNLOGGED setting', place), bound from own where relpersistence = 'u')";

// A table's id, a column, its type and its default. The name of a sequence, an enum, a domain or a composite type may
// be generated, so it is left out.
constexpr const char* kColumnTypes = R"sql(
select attrelid, attname,
       concat(case e.typtype
                when 'e' then array(select enumlabel from pg_enum where enumtypid = e.oid order by enumsortorder)::text
                when 'd' then format_type(e.typbasetype, e.typtypmod)
                when 'c' then array(select f.attname from pg_attribute f where f.attrelid = e.typrelid and f.attnum > 0
                                    and not f.attisdropped order by f.attnum)::text
                else format_type(e.oid, atttypmod) end, case when e.oid <> t.oid then '[]' end),
       concat(case attidentity when 'a' then 'always ' end, case when attidentity <> '' then 'nextval()' end,
              case when attgenerated <> '' then 'generated ' end,
              replace(regexp_replace(pg_get_expr(adbin, adrelid), 'nextval\(''[^'']*''::regclass', 'nextval(', 'g'),
                      '::' || format_type(e.oid, -1), ''))
  from pg_attribute join pg_class c on c.oid = attrelid join pg_type t on t.oid = atttypid
  join pg_type e on e.oid = case when t.typcategory = 'A' and t.typelem <> 0 then t.typelem else t.oid end
  left join pg_attrdef on adrelid = attrelid and adnum = attnum
  where attrelid >= 16384 and attnum > 0 and not attisdropped and relkind in ('r', 'p', 'm') and not relispartition)sql";

// One row for each column of a unique index (u), of a foreign key (f), or with a sequence for its default (s).
constexpr const char* kKeys = R"(
select 'u', indrelid, attname, indexrelid::text, '', n
  from pg_index, unnest(indkey::int2[]) with ordinality as k(number, n), pg_attribute
  where indrelid >= 16384 and indisunique and indisvalid and indpred is null and indexprs is null and n <= indnkeyatts
    and attrelid = indrelid and attnum = number
union all select 'f', conrelid, a.attname, confrelid::text, b.attname::text, 0
  from pg_constraint, unnest(conkey, confkey) as k(own, other), pg_attribute a, pg_attribute b
  where contype = 'f' and conparentid = 0 and a.attrelid = conrelid and a.attnum = own and b.attrelid = confrelid
    and b.attnum = other
union all select 's', adrelid, attname, seqrelid::text, '', 0
  from pg_attrdef d join pg_attribute on attrelid = adrelid and attnum = adnum
  join pg_depend on classid = 'pg_attrdef'::regclass and objid = d.oid and refclassid = 'pg_class'::regclass
  join pg_sequence on seqrelid = refobjid
  where pg_get_expr(adbin, adrelid) ~ '^nextval\([^()]*\)$' and atttypid in (20, 21, 23, 1700)
union all select 's', attrelid, attname, objid::text, attidentity::text, 0
  from pg_depend join pg_attribute on attrelid = refobjid and attnum = refobjsubid
  join pg_sequence on seqrelid = objid
  where classid = 'pg_class'::regclass and refclassid = 'pg_class'::regclass and deptype = 'i'
order by 6)";
enum KeyField { kKeyKind, kKeyTable, kKeyColumn, kKeyOther, kKeyDetail };

// Values were drawn if the sequence has been used, has passed them all, and was not merely set past them, as loaders do
// after they have supplied the values. setval leaves log_cnt at zero. So does each 33rd nextval, and there the doubt is
// settled by whether the table could do without these values.
constexpr const char* kIsDrawn = R"(
select is_called and furthest <= last_value * sign(seqincrement::numeric)
       and (log_cnt > 0 or ({4} and (last_value::numeric - seqstart) / seqincrement >= 32)),
       furthest >= last_value * sign(seqincrement::numeric) + is_called::int
from {0}, pg_sequence,
     lateral (select case when seqincrement > 0 then (select max({2}) from {3})::numeric
                          else -(select min({2}) from {3})::numeric end as furthest) as used
where seqrelid = {1} and furthest is not null)";

using ById = std::map<std::string, const Stored*>;

void add_counter(Connection& connection, const Names& row, const ById& by_id, Structure& structure) {
  Keys& keys = structure.keys;
  const auto sequence = by_id.find(row[kKeyOther]);
  if (sequence == by_id.end()) return;
  const Stored& stored = *by_id.at(row[kKeyTable]);
  const bool has_other_key = std::ranges::any_of(keys.unique, [&](const auto& key) {
    return key.first == stored.table.name && std::ranges::count(key.second, row[kKeyColumn]) == 0;
  });
  const bool is_always_generated = row[kKeyDetail] == "a";
  const TextRows answer = connection.run(fmt::format(fmt::runtime(kIsDrawn), sequence->second->sql_name, row[kKeyOther],
                                                     "t." + quote_name(row[kKeyColumn]), stored.sql_name + " as t",
                                                     has_other_key || is_always_generated));
  if (answer.empty()) return;
  keys.is_drawn[{stored.table.name, row[kKeyColumn]}] = answer[0][0] == "t";
  // Otherwise the next row that draws a value would get one that is taken.
  if (answer[0][1] == "f") structure.shape.push_back({stored.table.name, "sequence ahead of every " + row[kKeyColumn]});
}

void read_keys(Connection& connection, const ById& by_id, Structure& structure) {
  TextRows rows = connection.run(kKeys);
  std::erase_if(rows, [&](const Names& row) { return !by_id.contains(row[kKeyTable]); });
  Keys& keys = structure.keys;
  std::map<std::pair<std::string, std::string>, Names> indexes;
  for (const Names& row : rows) {
    const std::string& table = by_id.at(row[kKeyTable])->table.name;
    if (row[kKeyKind] == "u") indexes[{table, row[kKeyOther]}].push_back(row[kKeyColumn]);
    if (row[kKeyKind] == "f" && by_id.contains(row[kKeyOther]))
      keys.references.emplace(TableColumn{table, row[kKeyColumn]},
                              TableColumn{by_id.at(row[kKeyOther])->table.name, row[kKeyDetail]});
  }
  for (const auto& [index, columns] : indexes) keys.unique.emplace(index.first, columns);
  for (const Names& row : rows) {
    if (row[kKeyKind] == "s" && by_id.at(row[kKeyTable])->table.kind == Table::Kind::Data &&
        !by_id.at(row[kKeyTable])->is_foreign)
      add_counter(connection, row, by_id, structure);
  }
}

}  // namespace

Structure read_structure(Connection& connection, const std::map<std::string, Stored>& catalog) {
  Structure structure;
  ById by_id;
  for (const auto& [name, stored] : catalog) {
    by_id[stored.id] = &stored;
    if (stored.is_foreign)
      structure.unread_tables[name] = "It is or has a foreign table, whose rows lie outside the database.";
  }
  for (const Names& row : connection.run(kShape)) {
    if (by_id.contains(row[0])) structure.shape.push_back({by_id.at(row[0])->table.name, row[1], digest_of(row[2])});
  }
  for (const Names& row : connection.run(kColumnTypes)) {
    if (by_id.contains(row[0])) structure.add_column({by_id.at(row[0])->table.name, row[1]}, row[2], row[3]);
  }
  if (!connection.run("select from pg_largeobject_metadata limit 1").empty())
    structure.unread_tables["pg_largeobject"] = "It holds large objects, whose content is not compared.";
  read_keys(connection, by_id, structure);
  return structure;
}

}  // namespace rerunproof::postgres
