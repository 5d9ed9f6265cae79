# One source file can change any script, so each hook compiles the whole project once.
- id: sqlkiln-compile
  name: sqlkiln compile
  description: Brings the bundle up to date with the sources.
  entry: sqlkiln compile
  language: python
  pass_filenames: false
  always_run: true

- id: sqlkiln-check
  name: sqlkiln compile --check
  description: Fails if the bundle does not match the sources. Writes nothing.
  entry: sqlkiln compile --check
  language: python
  pass_filenames: false
  always_run: true
