"""The `ipgym` command. Each subcommand is the `main` of a module, and its docstring is its help text.

A subcommand imports MuJoCo, torch or Matplotlib only inside its functions, so that `--help` is quick.
"""

import sys
from collections.abc import Callable, Sequence

import tyro

from ipgym import __version__
from ipgym.core.errors import GraphicsError, InputError

from . import evaluate, export, gait, inspection, listing, navigate, record, report, sweep, train, tune, view

_DESCRIPTION = """Train legged robots, push them, and compare them with classic controllers.

ipgym --version prints the version."""
_COMMANDS: dict[str, Callable[..., None]] = {
    "list": listing.main,
    "inspect": inspection.main,
    "train": train.main,
    "sweep": sweep.main,
    "evaluate": evaluate.main,
    "report": report.main,
    "view": view.main,
    "record": record.main,
    "export": export.main,
    "tune": tune.main,
    "gait": gait.main,
    "navigate": navigate.main,
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command line, by default the process's own. Bad input prints a line and exits with status 2."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["--version"]:
        print(f"ipgym {__version__}")
        return
    is_gait = words[:1] == ["gait"]  # It has subcommands of its own.
    try:
        tyro.extras.subcommand_cli_from_dict(
            gait.COMMANDS if is_gait else _COMMANDS,
            prog="ipgym gait" if is_gait else "ipgym",
            description=gait.main.__doc__ if is_gait else _DESCRIPTION,
            args=words[1:] if is_gait else words,
            config=(tyro.conf.FlagCreatePairsOff,),
        )
    except (InputError, GraphicsError, OSError) as error:
        print(f"ipgym: error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("ipgym: interrupted", file=sys.stderr)
        sys.exit(130)
