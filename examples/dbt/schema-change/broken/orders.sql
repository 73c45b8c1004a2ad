-- The table follows the newest file's columns, so a file without one drops it from every order loaded before.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='order_id',
          on_schema_change='sync_all_columns') }}

select *
from read_csv({{ dbt.string_literal(dbt.escape_single_quotes(env_var('RERUNPROOF_INPUT', ''))) }}, all_varchar = true) as sent
{% if is_incremental() %}
where not exists (
    select 1 from {{ this }} as loaded
    where loaded.order_id = sent.order_id and loaded.updated_at::timestamp >= sent.updated_at::timestamp
)
{% endif %}
qualify row_number() over (partition by order_id order by updated_at::timestamp desc) = 1
