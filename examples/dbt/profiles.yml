shop:
  target: local
  outputs:
    local:
      type: duckdb
      path: warehouse.duckdb
      config_options:
        autoinstall_known_extensions: false
        autoload_known_extensions: false
