name: render
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # edited: a new target branch
  merge_group:
  push:
    branches: [main] # fills the cache that pull requests start from

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency: # so that an older run never overwrites a newer comment
  group: render-${{ github.ref }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: OWNER/gitops-render@COMMIT
