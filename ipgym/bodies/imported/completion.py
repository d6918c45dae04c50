"""Completing a robot's description: inferring from its file whatever the user left out."""

import warnings
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ipgym.bodies.anatomy.legs import find_knee, leg_joints
from ipgym.bodies.anatomy.tree import Chain
from ipgym.bodies.assets import load_description
from ipgym.bodies.builtin import ActuatorSettings
from ipgym.bodies.imported.actuators import RobotSize, find_actuators, longest_timestep
from ipgym.bodies.imported.description import ACTUATOR_KEYS, FORMAT_VERSION, Description
from ipgym.bodies.imported.legs import complete_legs, find_heading, foot_geoms, sort_legs, yaw_rotation
from ipgym.bodies.imported.mechanism import Mechanism
from ipgym.bodies.imported.nominal_pose import nominal_leg_angles
from ipgym.bodies.imported.source import SourceModel
from ipgym.bodies.legs import Leg
from ipgym.bodies.measurements import joint_range
from ipgym.core.errors import check_names

_MIN_HIP_HEIGHT = 0.2  # of the leg's length
_MAX_SPRAWL = 3.5  # of the CoM's height: no part of a biped that stands is this far from its CoM
_WRITE_KEYFRAME = 'write a <keyframe> named "home" in which it stands, with z up'


def complete_description(
    source: Mechanism, given: Description, scale_leg_gains: bool = False
) -> tuple[Description, str, list[Leg]]:
    """The complete description, the kind of robot, and its legs. `source` is left in the nominal pose."""
    moved, held = given.get("joints", {}), given.get("held", {})
    check_names(f"joint with an actuator in {source.path}", moved | held, source.actuators)
    nominal = {name: joint["nominal"] for name, joint in (moved | held).items() if "nominal" in joint}
    for name, angle in nominal.items():
        low, high = joint_range(source.model, name)
        if not low <= angle <= high:
            valid = f"from {low:.4g} to {high:.4g} rad"
            raise source.error(f"the nominal angle of {name} must be {valid}; got {angle}")
    source.set_angles(nominal)

    legs = complete_legs(source, given.get("legs", []), held)
    heading = given.get("heading", find_heading(source, legs))
    legs = sort_legs(source, legs, heading)
    kind = kind_of_legs(source, legs)
    builtin = load_description(kind)
    knee_bend = builtin["joints"][builtin["legs"][0]["knee"]]["nominal"]
    for leg in legs:
        source.set_angles(nominal_leg_angles(source, leg, nominal, knee_bend, heading))
    require_standing(source, legs)
    if unsupported := source.unsupported_actuators:
        problem = "only actuators on hinges and slides are read, so what these drive is left free"
        warnings.warn(f"{source.path}: {problem}: {', '.join(unsupported)}", stacklevel=2)

    size, axes = _measure_size(source, kind, legs), yaw_rotation(heading).as_matrix()
    _require_driven_knees(source, legs, cranks := _cranks(source, legs, held))
    in_legs = {name for leg in legs for name in leg.joints} | cranks.keys()
    actuators = find_actuators(source, legs, size, axes, scale_leg_gains)
    tables = _actuator_tables(source, in_legs, actuators, given)
    file_timestep = source.model.opt.timestep if given.get("solver") == "file" else None
    found = {
        "format_version": FORMAT_VERSION,
        "model": given["model"],
        "trunk": source.name_of(source.root),
        "heading": heading,
        "solver": "ipgym",
        "timestep": file_timestep or longest_timestep(source, tables["joints"] | tables["held"]),
        **{key: builtin[key] for key in ("step_reach", "shortest_step", "usual_step")},
    }
    listed = [{"hip": [*leg.hip], "knee": leg.knee, "ankle": [*leg.ankle], "foot": leg.foot} for leg in legs]
    return {**found, **given, **tables, "legs": listed}, kind, legs


def kind_of_legs(source: SourceModel, legs: Sequence[Leg]) -> str:
    """The kind of built-in robot that has such legs."""
    return "biped2d" if source.is_planar else {2: "biped", 4: "quadruped"}[len(legs)]


def require_standing(source: SourceModel, legs: Sequence[Leg]) -> None:
    """Refuse a pose in which anything but the feet touches the ground: every episode would end at once."""
    feet = [geom for leg in legs for geom in foot_geoms(source, leg)]
    ground, names = source.lowest_z(*feet), ", ".join(leg.foot for leg in legs)
    for geom in source.friction.keys() - feet:
        if source.lowest_z(geom) < ground + 1e-4:
            raise source.error(
                f"{source.model.geom(geom).name} would touch the ground, and is no part of the feet "
                f"({names}): name them with ipgym inspect --feet, or {_WRITE_KEYFRAME}"
            )


def _limb_chains(source: SourceModel, legs: Sequence[Leg]) -> list[Chain]:
    """Each leg's own joints, the passive ones included."""
    bodies = [source.model.geom_bodyid[foot_geoms(source, leg)[0]] for leg in legs]
    chains = [source.chain_to(body, source.limb_joints(source.root)) for body in bodies]
    return [leg_joints(chain, chains) for chain in chains]


def _cranks(source: Mechanism, legs: Sequence[Leg], held: Collection[str]) -> dict[str, set[int]]:
    """The actuated joints beside the legs that move joints of one through a linkage, each with those."""
    in_legs = {joint for chain in _limb_chains(source, legs) for joint in chain}
    others = sorted(source.actuators.keys() - held - {name for leg in legs for name in leg.joints})
    return {name: followers for name in others if (followers := source.followers_of(name) & in_legs)}


def _require_driven_knees(source: Mechanism, legs: Sequence[Leg], cranks: Mapping[str, set[int]]) -> None:
    """Refuse a knee that a crank or a tendon drives: another joint would be taken for the knee."""
    for leg, chain in zip(legs, _limb_chains(source, legs), strict=True):
        knee = source.model.joint(chain[find_knee(source, chain, foot_geoms(source, leg))])
        if crank := next((name for name in cranks if knee.id in cranks[name]), None):
            raise source.error(
                f"the knee {knee.name} is driven by {crank} through an <equality> that is no plain gear, "
                "which is not supported: put the actuator on the knee"
            )
        if knee.name not in source.actuators and source.is_pulled_by_tendon(knee.id):
            raise source.error(
                f"the knee {knee.name} has no actuator of its own, and tendon drives are not supported: "
                "put the actuator on the knee"
            )


def _measure_size(source: SourceModel, kind: str, legs: Sequence[Leg]) -> RobotSize:
    """The mass and the leg length, thigh plus shank, by which default gains are scaled."""
    hip, knee = (source.data.joint(name).xanchor for name in (legs[0].hip[0], legs[0].knee))
    ground = source.lowest_z(*foot_geoms(source, legs[0]))
    length = float(np.linalg.norm(hip - knee) + np.linalg.norm(knee - (*hip[:2], ground)))
    if hip[2] - ground < _MIN_HIP_HEIGHT * length:
        raise source.error(f"its feet are not under its hips: {_WRITE_KEYFRAME}")
    com, geoms = source.data.subtree_com[source.root], source.data.geom_xpos[list(source.friction)]
    if kind == "biped" and np.linalg.norm(geoms - com, axis=1).max() > _MAX_SPRAWL * (com[2] - ground):
        raise source.error(
            f"it lies on the ground, so its legs cannot be told from its arms: {_WRITE_KEYFRAME}"
        )
    return RobotSize(kind, source.model.body_subtreemass[source.root], length)


def _actuator_tables(
    source: SourceModel,
    in_legs: Collection[str],
    actuators: Mapping[str, ActuatorSettings],
    given: Description,
) -> dict[str, dict[str, dict[str, float]]]:
    """The description's `joints` and `held` tables. Inferred gains are rounded, to be readable in TOML."""
    tables: dict[str, dict[str, dict[str, float]]] = {table: {} for table in ACTUATOR_KEYS}
    for name, settings in actuators.items():
        table = "joints" if name in in_legs or name in given.get("joints", {}) else "held"
        found = {key: float(f"{value:.4g}") for key, value in settings._asdict().items()}
        found["nominal"] = float(source.data.joint(name).qpos[0]) + 0.0  # never -0.0
        found["torque_limit"] = float(settings.torque_limit)
        overrides = given.get(table, {}).get(name, {})
        tables[table][name] = {key: found[key] for key in ACTUATOR_KEYS[table]} | overrides
    return tables
