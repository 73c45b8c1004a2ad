# Written from Snowflake's documentation. It has not run on Snowflake. Read README.md first.
name: orders on Snowflake
network: true
timeout: 5m
env:
  TEST_DATABASE: REHEARSAL # Replaced hundreds of times. Never name a database that anything else uses.

run: [./warehouse.sh, run, merge.sql, "{batch}"]
batches:
  - {id: "1"}
  - {id: "2"}

targets:
  - command:
      relations:
        # A small table, row by row, so that a finding can show the rows.
        orders: [./warehouse.sh, query, select * from orders]
        # A large one, as a count and a hash for each day, so that its rows stay in the warehouse.
        order_history:
          - ./warehouse.sh
          - query
          - select order_date, count(*) as row_count, hash_agg(*)::varchar as row_hash from order_history group by 1
      snapshot: [./warehouse.sh, snapshot]
      restore: [./warehouse.sh, restore]
      discard: [./warehouse.sh, discard]
