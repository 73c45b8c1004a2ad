create table orders (
  line bigserial primary key,
  order_id bigint, order_date date, status text, total_cents bigint, updated_at timestamptz
);
