create table order_log (order_id bigint, order_date date, status text, total_cents bigint, updated_at timestamptz);
create table copied as select 0::bigint as line;
