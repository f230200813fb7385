render:
  image: condaforge/miniforge3
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    RENDER_SOURCE: git+https://github.com/OWNER/gitops-render@COMMIT
  cache:
    key: render
    paths: [.render-cache]
    policy: pull
    unprotect: true # or a merge request would not get the default branch's
  before_script:
    - conda install --yes --quiet kubernetes-helm=4 kustomize=5
    - pip install "$RENDER_SOURCE"
  script:
    # Not from origin: in a fork's pipeline that is the fork, whose branch may be old.
    - login='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
    - git -c credential.helper="$login" fetch "$CI_MERGE_REQUEST_PROJECT_URL" "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - target=$(git rev-parse FETCH_HEAD)
    - git -c user.name=render -c user.email=render@localhost merge --no-edit "$target"
    # GitLab keeps a cache in the checkout, where a commit could bring its own.
    - if [ -n "$(git ls-files .render-cache)" ]; then rm -rf .render-cache; fi
    - XDG_CACHE_HOME="$PWD/.render-cache" render diff "$target" HEAD --fetch --save markdown:render.md
  artifacts:
    when: always
    expose_as: render report
    paths: [render.md]

render-cache:
  extends: render
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  allow_failure: true
  cache:
    policy: pull-push
    when: always
  script:
    - if [ -n "$(git ls-files .render-cache)" ]; then rm -rf .render-cache; fi
    - XDG_CACHE_HOME="$PWD/.render-cache" render diff HEAD HEAD --fetch
  artifacts: null
