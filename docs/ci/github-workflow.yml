name: render
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # edited: a new target branch
  merge_group:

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
      - uses: actions/checkout@v4
      - uses: OWNER/gitops-render@COMMIT
        with:
          fetch: true # opens Helm charts, and sources in other repositories
