"""How --help shows the commands: grouped by job, each with an example."""

from typing import Any

import click

from resizecheck.base.errors import unknown

_PAIR = "pillow:bilinear opencv:linear"
JOBS = {
    "Find why two resizers or pipelines differ": {
        "compare": f"compare {_PAIR} --quick",
        "explain": f"explain a.jpg {_PAIR} --size 224",
        "identify": "identify py:my_resize.py:resize",
    },
    "Remove the difference": {
        "match": "match pillow:bilinear --in onnxruntime",
        "port": "port pillow:bicubic --to c --out port",
    },
    "Notice when a release changes pixels": {
        "watch": "watch --pin -- python train.py",
        "pin": "pin pillow:bilinear --quick",
        "verify": "verify --allow rounding",
        "upgrade": "upgrade pillow 12.3.0 13.0.0 --quick",
        "bisect": "bisect pillow:bicubic 11.0.0 13.0.0 --quick",
    },
    "Check libraries": {
        "list": "list pillow",
        "sweep": "sweep pillow opencv --quick",
        "support": "support opencv",
        "bench": f"bench {_PAIR}",
    },
    "Work with files": {
        "export": "export exchange",
        "merge": "merge shards",
        "report": "report resizecheck-report --csv",
    },
}
EXAMPLES = {name: f"resizecheck {example}" for commands in JOBS.values() for name, example in commands.items()}


class WithExample(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {EXAMPLES[str(self.name)]}\n")


class ByJob(click.Group):
    command_class: Any = WithExample

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Only recent releases of click suggest the command that was meant."""
        if args[0] not in self.commands and not (args[0].startswith("-") or ctx.resilient_parsing):
            raise unknown(args[0], self.commands, "command")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in JOBS.items():
            with formatter.section(job):
                for name in names:
                    formatter.write(f"  {name:10}{self.commands[name].short_help}\n{'':12}{EXAMPLES[name]}\n")
