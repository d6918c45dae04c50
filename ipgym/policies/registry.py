"""The policies that have names.

A baseline has a class for each kind of body that it drives, and a file `baselines/gaits/KIND/NAME.toml` for
its usual gait there. `NAME.GAIT.toml` beside it is the gait that is asked for as "NAME:GAIT".
"""

import itertools
from collections.abc import Collection, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_names
from ipgym.core.imports import import_function
from ipgym.core.records import Array
from ipgym.envs.registration import BODIES, REDUCED_IDS
from ipgym.policies.interface import require_unchanged, robot_simulation_of, simulation_of
from ipgym.policies.parameters import read_parameters


class Baseline(NamedTuple):
    meaning: str
    classes: dict[str, str]
    """For each kind of body, "module:class" within `ipgym.baselines`."""


BASELINES = {
    "coros": Baseline(
        "generalized biped walking control (Coros et al. 2010)",
        {
            "biped": "coros.controller:Coros",
            "biped2d": "coros.controller:PlanarCoros",
            "humanoid": "coros.humanoid:HumanoidCoros",
        },
    ),
    "simbicon": Baseline(
        "a state machine with balance feedback (Yin et al. 2007)",
        {
            "biped": "simbicon.controller:Simbicon",
            "biped2d": "simbicon.planar.controller:PlanarSimbicon",
            "humanoid": "simbicon.controller:HumanoidSimbicon",
        },
    ),
    "preview": Baseline("ZMP preview control (Kajita et al. 2003)", {"biped": "preview.controller:Preview"}),
    "raibert": Baseline(
        "four legs as coupled pendulums (Raibert 1986)", {"quadruped": "raibert.controller:Raibert"}
    ),
}

STEPWISE = {
    "capture": Baseline("capture-point stepping (Pratt et al. 2006)", {"lipm": "reduced.capture:Capture"}),
    "hopper": Baseline("the hopper's foot placement (Raibert 1986)", {"slip": "reduced.hopper:Hopper"}),
    "lqr": Baseline("once-a-step feedback on the return map", {"compass": "reduced.lqr:Lqr"}),
}
"""The controllers of the reduced models. They have no gaits and no parameter files."""

PRETRAINED = "pretrained"
"""It is the run folder `baselines/pretrained/KIND`."""

NAMED = {name: baseline.meaning for name, baseline in (BASELINES | STEPWISE).items()} | {
    PRETRAINED: "a network trained under pushes, for each body but the humanoid",
    "hold": "the zero action, which holds the nominal pose",
}

DEFAULT_GAITS = {"coros": "walk", "simbicon": "walk", "preview": "walk", "raibert": "trot"}
"""What the gait in `NAME.toml` is called."""

TRACKER = "simbicon:track"
"""It plays the stride in its parameters on any body that `simbicon` drives, so it is a class of its own."""

FOR_TERMS = {
    ("coros", "biped", "footholds"): "coros.footholds:FootholdCoros",
    ("coros", "humanoid", "footholds"): "coros.humanoid:HumanoidFootholdCoros",
    ("coros", "humanoid", "errand"): "coros.skills.controller:SkilledCoros",
    ("preview", "biped", "footholds"): "preview.footholds:FootholdPreview",
}
"""What a name stands for on a body, where the observation holds a term. With a gait, it only walks."""


def is_named(source: Any) -> bool:
    return isinstance(source, str) and (source in NAMED or source.partition(":")[0] in BASELINES)


def load_named(source: str, env: Any) -> Any:
    if source in STEPWISE:
        ((kind, location),) = STEPWISE[source].classes.items()
        if getattr(simulation_of(env), "kind", None) != kind:
            raise InputError(f"{source} cannot drive this env: it is for {REDUCED_IDS[kind]}")
        require_unchanged(env, source)
        return import_function(f"ipgym.baselines.{location}")(env)
    return Hold(env) if source == "hold" else load_baseline(source, env)


def load_baseline(source: str, env: Any, parameters: Mapping[str, float] | None = None) -> Any:
    """The controller for this env's body. `source` is "NAME" or "NAME:GAIT"."""
    name, has_gait, gait = source.partition(":")
    check_names("baseline", [name], BASELINES)
    kind, classes = robot_simulation_of(env).robot.kind, BASELINES[name].classes
    if kind not in classes:
        ids = " and ".join(f"{stem}-v0" for stem, (body, _) in BODIES.items() if body in classes)
        others = ", ".join(other for other, baseline in BASELINES.items() if kind in baseline.classes)
        raise InputError(f"{name} cannot drive a {kind}: it is for the body of {ids}. Try: {others}")
    if source == TRACKER:
        return import_function("ipgym.baselines.simbicon.tracking.controller:TrackingSimbicon")(
            env, parameters
        )
    for term in robot_simulation_of(env).observation_terms:
        if not has_gait and (special := FOR_TERMS.get((name, kind, term))):
            return import_function(f"ipgym.baselines.{special}")(env, parameters)
    if has_gait:
        check_names(f"gait of {name} on the {kind}", [gait], gaits_of(name, kind))
    baseline = import_function(f"ipgym.baselines.{classes[kind]}")
    return baseline(env, parameters, "" if gait == DEFAULT_GAITS[name] else gait)


def gaits_of(name: str, kind: str) -> list[str]:
    """The names of a baseline's gaits on a kind of body, the usual one first."""
    files = _gait_folders(name, kind)[0].glob(f"{name}.*.toml")
    return [DEFAULT_GAITS[name], *sorted(path.suffixes[0].lstrip(".") for path in files)]


def robot_kinds_of(source: str, parameters: Collection[str] = ()) -> list[str]:
    """The kinds of robot on which a name has its gait and these parameters. None is listed for "hold"."""
    name, _, gait = source.partition(":")
    if name not in BASELINES:
        return list(STEPWISE[name].classes) if name in STEPWISE else []

    def lacks_a_parameter(kind: str) -> bool:
        return bool(parameters) and not set(parameters) <= shipped_parameters(name, kind).keys()

    driven = list(BASELINES[name].classes)
    with_gait = [kind for kind in driven if not gait or gait in gaits_of(name, kind)]
    # If no robot has that gait or those parameters, loading will say which are valid.
    return list(itertools.dropwhile(lacks_a_parameter, with_gait)) or driven


def shipped_parameters(name: str, kind: str, gait: str = "") -> dict[str, float]:
    """A gait's numbers. Those that its file leaves out are the usual gait's."""
    stems = [name, f"{name}.{gait}"] if gait and gait != DEFAULT_GAITS[name] else [name]
    own, *further = _gait_folders(name, kind)
    paths = [own / f"{stem}.toml" for stem in stems] + [folder / f"{stems[-1]}.toml" for folder in further]
    files = map(read_parameters, filter(Path.exists, paths))
    return {name: value for file in files for name, value in file.values.items()}


def _gait_folders(name: str, kind: str) -> list[Path]:
    """The humanoid has the biped's legs and mass, so it takes the biped's numbers unless it has its own."""
    gaits = Path(str(resources.files("ipgym.baselines"))) / name.partition("_")[0] / "gaits"
    return [gaits / "biped", gaits / kind] if kind == "humanoid" else [gaits / kind]


class Hold:
    def __init__(self, env: Any) -> None:
        self._joints = len(simulation_of(env).action_names)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        return np.zeros((*np.shape(observation)[:-1], self._joints), np.float32), None
