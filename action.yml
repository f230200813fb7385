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
    description: "`true` if a finding blocks the change or the check could not run, else `false`."
    value: ${{ steps.check.outputs.blocked }}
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

    - id: check
      name: Check the tree and predict the merge
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        RENDER_BASE: ${{ inputs.base }}
        RENDER_ENTRY: ${{ inputs.entry }}
      run: '"$PYTHON" "$GITHUB_ACTION_PATH/action/check.py"'

    - name: Comment on the pull request
      if: inputs.comment == 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        RENDER_COMMENT_KEY: ${{ inputs.comment-key }}
        RENDER_MARKDOWN: ${{ steps.check.outputs.markdown }}
        RENDER_QUIET: ${{ steps.check.outputs.quiet }}
        RENDER_TOKEN: ${{ inputs.token }}
      run: '"$PYTHON" "$GITHUB_ACTION_PATH/action/comment.py"'

    - name: Fail if the change is blocked
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
      run: exit "$STATUS"
