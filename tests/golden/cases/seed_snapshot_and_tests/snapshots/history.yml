snapshots:
  - name: plan_history
    relation: ref('plans')
    config: {unique_key: code, strategy: check, check_cols: [price]}
