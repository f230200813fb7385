name: render live
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  pull-requests: write

jobs:
  diff:
    # A fork gets no secrets. The check without `live` still judges it from Git.
    if: ${{ !github.event.pull_request.head.repo.fork }}
    runs-on: ubuntu-latest # or a runner that reaches the cluster
    steps:
      - uses: actions/checkout@v4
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
          fetch: true
          comment-key: live
