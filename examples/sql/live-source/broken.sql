-- Asks the source a second time how far it has got, so rows that arrive between the two reads are passed over.
attach 'source.db' as source;
create temp table incoming as
select rowid as arrival, * from source.raw_orders where rowid > (select last_row from progress);

begin;
insert into orders
select order_id, customer, total_cents, updated_at from incoming where true
on conflict (order_id) do update
set customer = excluded.customer, total_cents = excluded.total_cents, updated_at = excluded.updated_at
where excluded.updated_at > orders.updated_at;

update progress set last_row = (select coalesce(max(rowid), 0) from source.raw_orders);
commit;
