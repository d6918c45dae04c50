"""The `ipgym` command. Each subcommand is a function in a file of its own."""

import sys
from collections.abc import Callable, Sequence

import tyro

from ipgym.cli import evaluate, inspection, listing, report, train, tune, view
from ipgym.core.errors import GraphicsError, InputError

_COMMANDS: dict[str, Callable[..., None]] = {
    "list": listing.main,
    "inspect": inspection.main,
    "train": train.main,
    "evaluate": evaluate.main,
    "report": report.main,
    "view": view.main,
    "tune": tune.main,
}


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        tyro.extras.subcommand_cli_from_dict(
            _COMMANDS,
            prog="ipgym",
            description="Train legged robots, push them, and compare them with classic controllers.",
            args=arguments,
            config=(tyro.conf.FlagCreatePairsOff,),
        )
    except (InputError, GraphicsError, OSError) as error:
        print(f"ipgym: error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("ipgym: interrupted", file=sys.stderr)
        sys.exit(130)
