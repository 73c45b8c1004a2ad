create table order_log (order_id bigint, order_date date, status text, total_cents bigint, updated_at timestamptz);
create table loaded_files (checksum text primary key);
