sqlite3 -bail shop.db <<SQL
.import --csv --schema temp "$1" incoming
create table if not exists orders (id integer primary key, updated_at, cents integer);
insert into orders select id, updated_at, cents from incoming where true
  on conflict do update set updated_at = excluded.updated_at, cents = excluded.cents
  where excluded.updated_at > orders.updated_at;
SQL
