create table changes (day text, order_id integer, total_cents integer, updated_at text);
create table orders (order_id integer primary key, total_cents integer, updated_at text);
