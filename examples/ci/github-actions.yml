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
      - run: terraform init && terraform plan -out=tfplan && terraform show -json tfplan > plan.json
      - run: sizer check workload.yaml --against plan.json --format github
      - if: ${{ !cancelled() }}
        run: sizer check workload.yaml --against plan.json --format markdown >> "$GITHUB_STEP_SUMMARY"
