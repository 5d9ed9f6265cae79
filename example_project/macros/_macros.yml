macros:
  - name: median
    description: The median as an aggregate, in each warehouse's own spelling.
    arguments:
      - name: expression
        type: string
        description: The number to take the median of.

  - name: create_run_log
    description: Creates the table that records each run. It is called when a run starts.

  - name: write_run_log
    description: Records the run. It is called when a run ends.
