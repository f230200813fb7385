# Both run on every commit: a file filter would miss one that only deletes a spec.
- id: render
  name: render build
  description: Write rendered/ from the specs, and fail if that changed a file.
  entry: render build --exit-code
  language: python
  pass_filenames: false
  always_run: true
- id: render-check
  name: render build --check
  description: Fail if rendered/ is behind the specs. Writes nothing.
  entry: render build --check
  language: python
  pass_filenames: false
  always_run: true
