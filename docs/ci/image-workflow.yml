name: render after Flux's image automation
on:
  push:
    branches: [image-updates]

permissions: {}
concurrency: image-updates

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # A push with the workflow's own token would not start the pull request's checks.
          token: ${{ secrets.RENDER_PUSH_TOKEN }}
      - run: pipx install git+https://github.com/OWNER/gitops-render@COMMIT
      - name: Render, push, and open a pull request
        env:
          GH_TOKEN: ${{ secrets.RENDER_PUSH_TOKEN }}
        run: |
          render build
          git add --all -- rendered
          if ! git diff --cached --quiet; then
            git -c user.name=render -c user.email=render@localhost commit -m "Render the tree"
            git push
          fi
          if [ "$(gh pr list --head image-updates --json number --jq length)" = 0 ]; then
            gh pr create --head image-updates --title "Update images" --body "By Flux."
          fi
