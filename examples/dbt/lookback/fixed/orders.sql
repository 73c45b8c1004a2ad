-- Looks as far back as the source says that an event can be late.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='order_id') }}

select order_id, customer, total_cents, updated_at
from read_csv('landing/*.csv', union_by_name = true, all_varchar = true)
{% if is_incremental() %}
where updated_at::timestamp >= (select max(updated_at::timestamp) - interval 4 hours from {{ this }})
{% endif %}
qualify row_number() over (partition by order_id order by updated_at::timestamp desc) = 1
