name: resize drift

on: [push, pull_request]

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Set the repository variable RESIZECHECK_SOURCE to where you get resizecheck: a git URL or a wheel.
      - run: pip install . pytest "$RESIZECHECK_SOURCE"
        env:
          RESIZECHECK_SOURCE: ${{ vars.RESIZECHECK_SOURCE }}
      - run: resizecheck verify --out resizecheck-report
      - name: Post the report as the job summary
        if: ${{ !cancelled() }}
        run: cat resizecheck-report/report.md >> "$GITHUB_STEP_SUMMARY"
      - run: pytest -m "not resizecheck"
        if: ${{ !cancelled() }}
