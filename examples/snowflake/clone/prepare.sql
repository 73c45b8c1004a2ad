-- Run once, in the test database. The relations' commands must work from the start, so the tables must exist.
create table orders (order_id number, order_date date, total_cents number, version number);
create table order_history like orders;
create table raw_orders (batch varchar, order_id number, order_date date, total_cents number, version number);
insert into raw_orders values
  ('1', 1001, '2026-03-01', 1250, 1),
  ('1', 1002, '2026-03-01', 4300, 1),
  ('2', 1002, '2026-03-01', 0, 2),
  ('2', 1003, '2026-03-02', 990, 1);
