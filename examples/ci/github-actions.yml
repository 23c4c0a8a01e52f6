# Copy to .github/workflows/, and set the variable SIZER_URL to sizer's git URL, with @TAG to pin it.
name: capacity
on: pull_request
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with: {terraform_wrapper: false}   # the wrapper adds its own lines to stdout
      - run: pipx install "git+$SIZER_URL"
        env: {SIZER_URL: "${{ vars.SIZER_URL }}"}
      - name: Check the target branch, so that only new or worse failures fail this one
        run: |
          git fetch --depth 1 origin "$GITHUB_BASE_REF"
          git worktree prune   # a runner of your own may reuse its checkout
          git worktree add "$RUNNER_TEMP/target" FETCH_HEAD
          cd "$RUNNER_TEMP/target"
          [ -f workload.yaml ] || cp "$GITHUB_WORKSPACE"/workload*.yaml .   # the pull request that adds the gate
          terraform init
          terraform plan -out=tfplan
          terraform show -json tfplan > plan.json
          sizer check workload.yaml --against plan.json -o "$RUNNER_TEMP/baseline.json" || [ $? = 1 ]
      - run: terraform init && terraform plan -out=tfplan && terraform show -json tfplan > plan.json
      - run: sizer check workload.yaml --against plan.json --baseline "$RUNNER_TEMP/baseline.json" --format github
      - if: ${{ !cancelled() }}
        run: >-
          sizer check workload.yaml --against plan.json --baseline "$RUNNER_TEMP/baseline.json" --format markdown
          >> "$GITHUB_STEP_SUMMARY"
