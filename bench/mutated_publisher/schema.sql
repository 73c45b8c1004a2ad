create table orders (key primary key, version, value);
create table orders_log (key, version, value, unique (key, version));
create table stock (key primary key, version, value);
create table stock_log (key, version, value, unique (key, version));
create table loads (batch_id text primary key, content);
create table marks (dataset primary key, bound);
