# Use it beside the workflow `render`, whose runs on the default branch fill the cache for both.
name: render live
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: render-live-${{ github.ref }}
  cancel-in-progress: true

jobs:
  live:
    # A pull request from a fork gets no secrets. The job `diff` still judges it from Git.
    if: >-
      github.event_name != 'pull_request' ||
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest # or a runner that reaches the cluster
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - name: Write the kubeconfig
        env:
          CONTENT: ${{ secrets.RENDER_KUBECONFIG }}
        run: |
          umask 077
          printf '%s' "$CONTENT" >"$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"
      - uses: OWNER/gitops-render@COMMIT
        with:
          live: production=production # CLUSTER=CONTEXT, one a line
          comment-key: live
