# Copy to .github/workflows/, and set the variable SIZER_URL to sizer's git URL, with @TAG to pin it.
name: capacity
on: pull_request
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "git+$SIZER_URL"
        env: {SIZER_URL: "${{ vars.SIZER_URL }}"}
      - name: Check the target branch, so that only new or worse failures fail this one
        run: |
          git fetch --depth 1 origin "$GITHUB_BASE_REF"
          git worktree prune   # a runner of your own may reuse its checkout
          git worktree add "$RUNNER_TEMP/target" FETCH_HEAD
          cd "$RUNNER_TEMP/target"
          [ -f workload.yaml ] || cp "$GITHUB_WORKSPACE"/workload*.yaml .   # the pull request that adds the gate
          helm template ./chart > rendered.yaml   # or: kustomize build ./kustomize/production
          sizer check workload.yaml --against rendered.yaml -o "$RUNNER_TEMP/baseline.json" || [ $? = 1 ]
      - run: helm template ./chart > rendered.yaml
      - run: sizer check workload.yaml --against rendered.yaml --baseline "$RUNNER_TEMP/baseline.json" --format github
