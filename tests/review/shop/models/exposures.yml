exposures:
  - name: board_report
    type: dashboard
    owner: {name: Finance}
    depends_on: [ref('revenue')]
