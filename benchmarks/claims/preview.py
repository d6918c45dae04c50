"""`preview`, measured: its gains against published ones, its tracking of its plan, and its commands."""

from collections.abc import Iterator

import numpy as np

import ipgym
from benchmarks.claims import SECONDS, SEEDS, Claim, walkers
from benchmarks.gaits import walk
from benchmarks.preview_trace import FORESIGHT, error_between_actions, trace
from ipgym.core.records import Array
from ipgym.templates.preview import PreviewGains, cart_table, preview_gains

# By CoM height: the integral gain, the state gains, then the preview gains 2, 3, 10, 100 and the last.
_ROBOTIS = {
    0.5: "608.900142915 35904.179066 8609.630923 112.710623 "
    "760.1988656 921.629618 953.0295724 39.4187387 1.080340156",
    0.6: "583.938789770 37452.749707 9756.074536 121.001738 "
    "750.9225137 918.1585887 924.332612 50.60457551 1.940412033",
}
_COMPUTED = (
    "618.701624 72719.4389 21549.5977 177.012657 777.507331 952.261292 1103.335178 229.019733 5.028223"
)

_COMMANDS = {
    "backward at 0.5 m/s": (-0.5, 0, 0),
    "sideways at 0.3 m/s": (0, 0.3, 0),
    "turning at 0.8 rad/s and 0.6 m/s": (0.6, 0, 0.8),
    "standing": (0, 0, 0),
}


def claims() -> Iterator[Claim]:
    yield from _gains()
    yield from _plan()
    for name, command in _COMMANDS.items():
        lifetimes, gait = walk("preview", SEEDS, SECONDS, command=command)
        detail = f"speed within {gait.speed_error.max():.2f} m/s, {gait.step_rate.max():.1f} steps/s"
        yield Claim(name, "-", f"{(lifetimes == SECONDS).sum()} of {SEEDS}, {detail}")
    small = ipgym.Morphology(height=1.3, mass=35)
    yield Claim("walks at 1.3 m and 35 kg", "-", walkers("preview", "IPBiped-v0", robot=small))


def _gains() -> Iterator[Claim]:
    for height, table in _ROBOTIS.items():
        gains = preview_gains(cart_table(height, 0.008, 9.8), 200, state_weights=(1, 1, 0))
        test = f"nine gains at a height of {height} m, against ROBOTIS's"
        yield Claim(test, f"Gi {float(table.split()[0]):.6f}", _agreement(gains, table))
    gains = preview_gains(cart_table(0.814, 0.005), 320)
    ours = f"{_agreement(gains, _COMPUTED)}; slowest pole {np.abs(gains.poles).max():.6f}"
    yield Claim("nine gains at 0.814 m, against a separate computation", "-", ours)


def _agreement(gains: PreviewGains, table: str) -> str:
    """A table cell with the largest relative difference between our gains and a reference's."""
    ours = np.array([gains.integral, *gains.state, *gains.preview[[1, 2, 9, 99, -1]]])
    worst = np.abs(ours / np.array(table.split(), float) - 1).max()
    return f"Gi {gains.integral:.6f}; all within a relative {worst:.0e}"


def _plan() -> Iterator[Claim]:
    walked = trace(SEEDS, SECONDS)
    yield Claim("walks at 0.3 to 1.0 m/s", "-", f"{walked.is_up[-1].sum()} of {SEEDS}")
    yield Claim("RMS of the ZMP from its plan", "-", _centimetres(walked.zmp_error()))
    yield Claim("the same at every physics step", "-", _centimetres(error_between_actions(SEEDS, SECONDS)))
    yield Claim(f"from the plan of {FORESIGHT} s earlier", "-", _centimetres(walked.foresight_error()))
    yield Claim("feet from their planned places", "-", _centimetres(walked.landing_errors()))


def _centimetres(errors: Array) -> str:
    return f"mean {100 * errors.mean():.1f} cm, worst {100 * errors.max():.1f}"
