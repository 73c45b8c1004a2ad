name: prices (fixed)
setup: mariadb --no-defaults -h 127.0.0.1 shop < schema.sql
run: /usr/bin/python3 prices/fixed.py {input}
targets:
  - mysql: throwaway
batches:
  - {id: monday, input: data/prices-1.csv}
  - {id: tuesday, input: data/prices-2.csv}
promises: {order: arrival}
