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
      - run: helm template ./chart > rendered.yaml   # or: kustomize build ./kustomize/production
      - run: sizer check workload.yaml --against rendered.yaml --strict --format github
