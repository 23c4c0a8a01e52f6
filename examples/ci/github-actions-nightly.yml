# Every night: observe the load, and open a pull request once the fleet won't hold for another three months.
# Copy to .github/workflows/, and set the variable SIZER_URL to sizer's git URL, with @TAG to pin it.
# In the repository's settings, turn on "Allow GitHub Actions to create and approve pull requests".
name: nightly capacity
on:
  schedule: [{cron: "17 3 * * *"}]
  workflow_dispatch:
permissions: {contents: write, pull-requests: write}
jobs:
  observe:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "capacity-sizer[observe] @ git+$SIZER_URL"
        env: {SIZER_URL: "${{ vars.SIZER_URL }}"}
      - run: sizer observe workload.yaml
        env:
          SIZER_PROMETHEUS_URL: ${{ secrets.PROMETHEUS_URL }}
          SIZER_PROMETHEUS_TOKEN: ${{ secrets.PROMETHEUS_TOKEN }}
      - name: Propose a larger fleet, if today's is about to run out
        env: {GH_TOKEN: "${{ github.token }}"}
        run: |
          status=0
          sizer check workload.yaml --against sizing.auto.tfvars.json --at 3 --format markdown -o verdict.md || status=$?
          [ "$status" = 1 ] || exit "$status"
          # The plan starts from today's fleet, so that it never shrinks a disk or changes a count that must stay.
          sizer plan workload.yaml --against sizing.auto.tfvars.json --format tfvars -o "$RUNNER_TEMP/sizing.json"
          mv "$RUNNER_TEMP/sizing.json" sizing.auto.tfvars.json
          git switch -C capacity
          git add workload.observed.yaml sizing.auto.tfvars.json
          git -c user.name=sizer -c user.email=sizer@example.com commit -m "Resize for the observed load"
          git push --force origin capacity
          [ -n "$(gh pr list --head capacity)" ] || gh pr create --title "Resize for the observed load" --body-file verdict.md
