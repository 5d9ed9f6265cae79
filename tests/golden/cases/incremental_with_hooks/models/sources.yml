sources:
  - name: raw
    tables:
      - name: events
        loaded_at_field: seen_at
        freshness: {warn_after: {count: 1, period: hour}, error_after: {count: 2, period: day}}
