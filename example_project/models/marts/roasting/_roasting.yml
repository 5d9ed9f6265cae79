models:
  - name: roast_yield
    description: How much of each coffee went into the roaster, and how much came out.
    columns:
      - name: coffee_name
        description: The name on the bag.
        data_tests: [unique]
      - name: batch_count
        description: How many batches were roasted.
      - name: green_grams
        description: The weight that went in.
      - name: roasted_grams
        description: The weight that came out.
      - name: weight_loss_percent
        description: '{{ doc("weight_loss") }}'
        data_tests:
          - within_range:
              name: weight_loss_is_usual
              arguments:
                lowest: 11
                highest: 21
              config:
                # One odd coffee is a matter of taste. Several mean that the scales are wrong.
                warn_if: "> 0"
                error_if: "> 2"
                limit: 20
