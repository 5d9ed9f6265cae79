roastery:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: roastery.duckdb
      schema: analytics
      threads: 4
    prod:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT') | as_number }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('PGPASSWORD') }}"
      dbname: "{{ env_var('PGDATABASE', 'roastery') }}"
      schema: analytics
      threads: 4
