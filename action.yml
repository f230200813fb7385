name: render diff
description: Tell a pull request what Flux will do to the cluster, and block it if that destroys data.
branding:
  icon: shield
  color: blue

inputs:
  entry:
    description: Folders that Flux applies to clusters, one a line, if they are not found by themselves.
    default: ""
  base:
    description: >-
      The revision that stands for the live clusters. By default the target branch of a pull
      request or a merge queue, or what a push replaced.
    default: ""
  path:
    description: Where the repository is checked out.
    default: .
  strict:
    description: Whether to fail if part of the change could not be analysed, `true` or `false`.
    default: "false"
  fetch:
    description: >-
      Whether to download charts and other repositories' sources, `true` or `false`. They come only
      from hosts that the base names or allows, and are kept in the workflow's cache.
    default: "true"
  live:
    description: >-
      `[CLUSTER=]CONTEXT` for each cluster to read as it is, one a line. An earlier step must
      provide the kubeconfig.
    default: ""
  comment:
    description: Whether to keep a comment with the report on the pull request, `true` or `false`.
    default: "true"
  comment-key:
    description: Tells comments apart, if a pull request runs this action more than once.
    default: default
  token:
    description: "Writes the comment. It needs `pull-requests: write`."
    default: ${{ github.token }}
  python:
    description: The Python to install with, 3.11 or later, with pip.
    default: python3

outputs:
  blocked:
    description: "`true` if a finding or `strict` blocks the change or the check could not run, else `false`."
    value: ${{ steps.check.outputs.blocked }}
  complete:
    description: "`true` if all that the change touches was analysed, else `false`."
    value: ${{ steps.check.outputs.complete }}
  markdown:
    description: The path of the report in Markdown.
    value: ${{ steps.check.outputs.markdown }}
  json:
    description: The path of the report in JSON. Empty if the check could not run.
    value: ${{ steps.check.outputs.json }}

runs:
  using: composite
  steps:
    - id: install
      name: Install render
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - id: restore
      name: Restore what earlier runs fetched and built
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/render-cache
        # With `fetch` off, nothing would renew what a range or a tag once stood for.
        key: render-fetch-${{ inputs.fetch }}-${{ github.run_id }}
        restore-keys: render-fetch-${{ inputs.fetch }}-

    - id: check
      name: Check the tree and predict the merge
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        RENDER_BASE: ${{ inputs.base }}
        RENDER_ENTRY: ${{ inputs.entry }}
        RENDER_LIVE: ${{ inputs.live }}
        RENDER_CACHE: ${{ runner.temp }}/render-cache
        RENDER_CACHE_KEY: ${{ steps.restore.outputs.cache-matched-key }}
        RENDER_FETCH: ${{ inputs.fetch }}
        RENDER_STRICT: ${{ inputs.strict }}
      run: '"$PYTHON" "$GITHUB_ACTION_PATH/action/check.py"'

    # A step of its own, since actions/cache saves nothing when a change is blocked.
    - name: Keep what was fetched and built
      if: steps.check.outputs.save == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/render-cache
        key: render-fetch-${{ inputs.fetch }}-${{ steps.check.outputs.cache-digest }}

    - id: comment
      name: Comment on the pull request
      if: inputs.comment == 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        RENDER_COMMENT_KEY: ${{ inputs.comment-key }}
        RENDER_MARKDOWN: ${{ steps.check.outputs.markdown }}
        RENDER_QUIET: ${{ steps.check.outputs.quiet }}
        RENDER_TOKEN: ${{ inputs.token }}
      run: '"$PYTHON" "$GITHUB_ACTION_PATH/action/comment.py"'

    - name: Fail if the change is blocked, or the comment is out of date
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
        STALE: ${{ steps.comment.outputs.stale }}
      run: |
        if [ "$STATUS" = 0 ] && [ "$STALE" = true ]; then exit 2; fi
        exit "$STATUS"
