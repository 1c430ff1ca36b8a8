name: resize upgrade

# For the pull requests of a dependency bot. The pins say which releases the project has now.
on:
  pull_request:
    paths: [requirements.txt]

permissions:
  contents: read

jobs:
  upgrade:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Set the repository variable RESIZECHECK_SOURCE to where you get resizecheck: a git URL or a wheel.
      - run: pip install --requirement requirements.txt pytest "$RESIZECHECK_SOURCE"
        env:
          RESIZECHECK_SOURCE: ${{ vars.RESIZECHECK_SOURCE }}
      - run: resizecheck upgrade --to requirements.txt
      - name: Post the lines that change as the job summary
        if: ${{ !cancelled() }}
        run: cat resizecheck-report/report.md >> "$GITHUB_STEP_SUMMARY"
