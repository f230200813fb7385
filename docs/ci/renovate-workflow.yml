name: render after Renovate
on:
  push:
    branches: ["renovate/**"]

permissions: {}

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # A push with the workflow's own token would not start the pull request's checks.
          token: ${{ secrets.RENDER_PUSH_TOKEN }}
      - run: pipx install git+https://github.com/OWNER/gitops-render@COMMIT
      - name: Render and push
        run: |
          render build
          git add --all -- rendered
          if ! git diff --cached --quiet; then
            git -c user.name=render -c user.email=render@localhost commit -m "Render the tree"
            git push
          fi
