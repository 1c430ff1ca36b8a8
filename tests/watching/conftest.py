import json
import sys
import textwrap

import pytest


@pytest.fixture
def write(tmp_path):
    def write_files(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")

    return write_files


@pytest.fixture
def watch(cli, write):
    """Watches this source as main.py, and gives the finished process with its `results`."""

    def run(source, *options, python=sys.executable, **keywords):
        write(main=source)
        ran = cli("watch", "--json", *options, "--", python, "main.py", **keywords)
        assert ran.stdout.startswith("{"), ran.stderr
        ran.results = json.loads(ran.stdout)
        ran.calls = {(each["source"], each["name"]): each for each in ran.results["calls"]}
        ran.claims = {(each["concern"], each["source"]): each for each in ran.results["claims"]}
        return ran

    return run
