# Both run on every commit: a file filter would miss one that only deletes a spec.
- id: render
  name: render build
  description: Write rendered/ from the specs, and fail if that changed a file or Git lacks one.
  entry: render build --exit-code
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- id: render-check
  name: render build --check
  description: Fail if rendered/ is behind the specs or Git lacks a file of it. Writes nothing.
  entry: render build --check --exit-code
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
