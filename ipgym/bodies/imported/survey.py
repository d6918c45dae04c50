"""Finding all that a description leaves out."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ipgym.bodies.anatomy.legs import find_heading, find_legs, foot_geoms, in_order, turning
from ipgym.bodies.assets import load_description
from ipgym.bodies.imported.description import FORMAT_VERSION, SERVO_KEYS
from ipgym.bodies.imported.drives import Size, find_servos, longest_timestep
from ipgym.bodies.imported.source import Source
from ipgym.bodies.imported.stance import standing_angles
from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import joint_range
from ipgym.bodies.shapes import bottom
from ipgym.core.errors import check_names

_LOWEST_HIPS = 0.2  # of the leg's length
_STAND = 'write a <keyframe> named "home" in which it stands, with z up'


def survey(source: Source, given: Mapping[str, Any]) -> tuple[dict[str, Any], str, list[Leg]]:
    """The whole description, the kind of body, and its legs. The source is left in the nominal pose."""
    moved, held = given.get("joints", {}), given.get("held", {})
    check_names(f"joint with an actuator in {source.path}", moved | held, source.actuators)
    nominal = {name: servo["nominal"] for name, servo in (moved | held).items() if "nominal" in servo}
    for name, angle in nominal.items():
        low, high = joint_range(source.model, name)
        if not low <= angle <= high:
            raise source.error(
                f"the nominal angle of {name} must be from {low:.4g} to {high:.4g} rad; got {angle}"
            )
    source.pose(nominal)

    legs = find_legs(source, given.get("legs", []), held)
    heading = given.get("heading", find_heading(source, legs))
    legs = in_order(source, legs, heading)
    kind = "biped2d" if source.is_planar else {2: "biped", 4: "quadruped"}[len(legs)]
    usual = load_description(kind)
    bend, left = usual["joints"][usual["legs"][0]["knee"]]["nominal"], turning(heading).apply((0, 1, 0))
    for leg in legs:
        source.pose(standing_angles(source, leg, nominal, bend, left))
    _require_standing(source, legs)
    if limp := source.unread_actuators:
        warnings.warn(
            f"{source.path}: only actuators on hinges and slides are read, so what these drive is left "
            f"free: {', '.join(limp)}",
            stacklevel=2,
        )

    tables = _servo_tables(source, legs, _size(source, kind, legs), heading, given)
    own_step = source.model.opt.timestep if given.get("solver") == "file" else None
    found = {
        "format_version": FORMAT_VERSION,
        "model": given["model"],
        "trunk": source.model.body(source.root).name,
        "heading": heading,
        "solver": "ipgym",
        "timestep": own_step or longest_timestep(source, tables["joints"] | tables["held"]),
        **{key: usual[key] for key in ("step_reach", "shortest_step", "usual_step")},
    }
    listed = [{"hip": [*leg.hip], "knee": leg.knee, "ankle": [*leg.ankle], "foot": leg.foot} for leg in legs]
    return {**found, **given, **tables, "legs": listed}, kind, legs


def _require_standing(source: Source, legs: Sequence[Leg]) -> None:
    """Otherwise every episode would end at its first step."""
    model, data = source.model, source.data
    feet = [geom for leg in legs for geom in foot_geoms(source, leg)]
    ground = bottom(model, data, feet)
    for geom in source.friction.keys() - feet:
        if bottom(model, data, [geom]) < ground + 1e-4:
            raise source.error(
                f"{model.geom(geom).name} would touch the ground, and is no part of the feet "
                f"({', '.join(leg.foot for leg in legs)}): name them with ipgym inspect --feet, or {_STAND}"
            )


def _size(source: Source, kind: str, legs: Sequence[Leg]) -> Size:
    model, data = source.model, source.data
    hip, knee = (data.joint(name).xanchor for name in (legs[0].hip[0], legs[0].knee))
    ground = bottom(model, data, foot_geoms(source, legs[0]))
    length = float(np.linalg.norm(hip - knee) + np.linalg.norm(knee - (*hip[:2], ground)))
    if hip[2] - ground < _LOWEST_HIPS * length:
        raise source.error(f"its feet are not under its hips: {_STAND}")
    return Size(kind, model.body_subtreemass[source.root], length)


def _servo_tables(
    source: Source, legs: Sequence[Leg], size: Size, heading: float, given: Mapping[str, Any]
) -> dict[str, dict[str, dict[str, float]]]:
    in_legs = {name for leg in legs for name in leg.joints}
    tables: dict[str, dict[str, dict[str, float]]] = {table: {} for table in SERVO_KEYS}
    for name, servo in find_servos(source, legs, size, turning(heading).as_matrix()).items():
        table = "joints" if name in in_legs or name in given.get("joints", {}) else "held"
        found = {key: float(f"{value:.4g}") for key, value in servo._asdict().items()}
        found |= {
            "nominal": float(source.data.joint(name).qpos[0]) + 0.0,
            "torque_limit": float(servo.torque_limit),
        }
        tables[table][name] = {key: found[key] for key in SERVO_KEYS[table]} | given.get(table, {}).get(
            name, {}
        )
    return tables
