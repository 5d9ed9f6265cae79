macros:
  - name: columns_except
    description: Lists a relation's columns for a `select`, leaving some out.
    arguments:
      - name: relation
        type: relation
        description: The model or source to read the columns of.
      - name: unwanted
        type: list[string]
        description: The names to leave out.

  - name: from_cents
    description: Turns a whole number of cents into an exact amount of money.
    arguments:
      - name: cents
        type: string
        description: A column that holds cents.
