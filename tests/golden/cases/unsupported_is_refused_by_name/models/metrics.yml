semantic_models:
  - name: anything
metrics:
  - name: revenue
    filter: "{{ Dimension('x') }}"
