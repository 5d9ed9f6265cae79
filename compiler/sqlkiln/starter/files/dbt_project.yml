name: PROJECT_NAME
version: "1.0.0"
profile: PROJECT_NAME

model-paths: [models]
seed-paths: [seeds]
macro-paths: [macros]
test-paths: [tests]
snapshot-paths: [snapshots]
analysis-paths: [analyses]

clean-targets: [target, dbt_packages]

models:
  PROJECT_NAME:
    # Each key here is a folder under models/. A model's own config() wins over its folder's.
    example:
      +materialized: view
