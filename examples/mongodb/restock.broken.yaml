name: restock (broken)
run: python3 restock/broken.py {batch} {input}
targets:
  - mongodb: throwaway
batches:
  - {id: "1", input: data/deliveries-1.csv}
  - {id: "2", input: data/deliveries-2.csv}
metrics:
  units: select sum(units) as units from shop.stock
