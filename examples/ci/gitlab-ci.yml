# Add to .gitlab-ci.yml, and set the variable SIZER_URL to sizer's git URL, with @TAG to pin it.
capacity:
  image: python:3.11
  rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}]
  script:
    - pip install "git+$SIZER_URL"
    # The target branch is checked first, so that only new or worse failures fail this one.
    # A runner may reuse its checkout, which then remembers the last job's worktree.
    - git fetch --depth 1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - rm -rf .target && git worktree prune && git worktree add .target FETCH_HEAD
    - test -f .target/workload.yaml || cp workload*.yaml .target
    - sizer check .target/workload.yaml -o baseline.json || test $? = 1
    - sizer check workload.yaml --baseline baseline.json --format junit -o capacity.xml
  artifacts:
    when: always
    reports:
      junit: capacity.xml
