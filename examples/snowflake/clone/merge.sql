begin transaction;

insert into order_history
select order_id, order_date, total_cents, version from raw_orders where batch = '<% batch %>'
except select * from order_history;

merge into orders
using (select * from raw_orders where batch = '<% batch %>') as arrived
on orders.order_id = arrived.order_id
when matched and arrived.version > orders.version then
  update set order_date = arrived.order_date, total_cents = arrived.total_cents, version = arrived.version
when not matched then
  insert values (arrived.order_id, arrived.order_date, arrived.total_cents, arrived.version);

commit;
