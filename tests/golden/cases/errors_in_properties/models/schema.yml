models:
  - name: ordrs
  - name: orders
    description: first
    description: second
    materialized: table
    columns:
      - name: idd
        data_tests: [not_null]
      - name: id
        data_tests:
          - uniqe
          - accepted_values
          - relationships: {arguments: {to: ref('gone'), field: id}}
  - name: items
    description: "{{ doc('nowhere') }}"
