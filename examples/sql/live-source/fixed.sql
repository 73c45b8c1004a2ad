-- Takes the next cursor from the rows that it has read.
attach 'source.db' as source;
create temp table incoming as
select rowid as arrival, * from source.raw_orders where rowid > (select last_row from progress);

begin;
insert into orders
select order_id, customer, total_cents, updated_at from incoming where true
on conflict (order_id) do update
set customer = excluded.customer, total_cents = excluded.total_cents, updated_at = excluded.updated_at
where excluded.updated_at > orders.updated_at;

update progress set last_row = (select coalesce(max(arrival), last_row) from incoming);
commit;
