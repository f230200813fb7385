render:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    RENDER_SOURCE: git+https://github.com/OWNER/gitops-render@COMMIT
  before_script:
    - pip install "$RENDER_SOURCE"
  script:
    # Not from origin: in a fork's pipeline that is the fork, whose branch may be old.
    - login='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
    - git -c credential.helper="$login" fetch "$CI_MERGE_REQUEST_PROJECT_URL" "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - target=$(git rev-parse FETCH_HEAD)
    - git -c user.name=render -c user.email=render@localhost merge --no-edit "$target"
    - render diff "$target" HEAD --fetch --save markdown:render.md
  artifacts:
    when: always
    expose_as: render report
    paths: [render.md]
