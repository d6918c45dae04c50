"""Finding a robot's legs, and the way that it faces."""

import dataclasses
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.bodies.imported.source import Source
from ipgym.bodies.legs import Leg
from ipgym.bodies.shapes import bottom, outline, subtree
from ipgym.core.errors import check_names
from ipgym.core.records import Array

_NEAR_GROUND = 0.15  # of the trunk's height: a limb that comes this low is a leg
_ON_GROUND = 0.01  # likewise: a link that is as low as the toe beyond it is the foot
_PHASES = {2: (0.0, 0.5), 4: (0.0, 0.5, 0.5, 0.0)}
_ADD_ACTUATORS = 'give each joint a <motor joint="..."/> or a <position joint="..."/>'
_NAME_FEET = "If it has two or four, name their feet: ipgym inspect FILE --feet NAME NAME"


def find_legs(source: Source, given: Sequence[Mapping[str, Any]], held: Collection[str]) -> list[Leg]:
    """Complete these legs, of which each names at least its foot; or find them all, if there are none."""
    driven = [name for name in source.actuators if name not in held]
    if not (source.actuators and source.friction):
        lack = "no geom that can touch the ground" if source.actuators else "no actuator on a hinge"
        cure = 'give its feet contype="1"' if source.actuators else _ADD_ACTUATORS
        raise source.error(f"this is not a legged robot that can walk: it has {lack}. If it has legs, {cure}")
    feet = [leg["foot"] for leg in given] or _lowest_feet(source, driven)
    if len(set(feet)) < len(feet):
        raise source.error(f"name each foot once; got {', '.join(feet)}")
    if len(feet) not in ((2,) if source.is_planar else _PHASES):
        raise source.error(
            f"this is not a biped or a quadruped: it has {len(feet)} legs, or limbs with actuators that "
            f"reach the ground ({', '.join(feet) or 'none'}). {_NAME_FEET}"
        )
    paths = [_hinges_to(source, _foot_body(source, foot), driven) for foot in feet]
    given = [_without(leg, held) for leg in given]
    uses = Counter(name for path in paths for name in path)
    legs = [
        _divide(source, {**leg, "foot": foot}, [name for name in path if uses[name] == 1])
        for foot, path, leg in zip(feet, paths, given or [{}] * len(feet), strict=True)
    ]
    if len({(len(leg.hip), len(leg.ankle)) for leg in legs}) > 1:
        counts = ", ".join(f"{leg.foot}: {len(leg.hip)} and {len(leg.ankle)}" for leg in legs)
        raise source.error(
            f"the legs must be alike in the number of their hip and ankle joints ({counts}). "
            "In a description, list the joints that are too many under [held]"
        )
    return legs


def find_heading(source: Source, legs: Sequence[Leg]) -> float:
    """Degrees from x to the robot's front. Knees bend about a sideways axis, and feet point forward."""
    data = source.data
    x, y, z = data.xmat[source.root].reshape(3, 3)[:, 0]
    heading = round(math.degrees(math.atan2(y, x)), 6) + 0.0 if abs(z) < 0.7 else 0.0
    if all(abs(data.joint(leg.knee).xaxis @ turning(heading).apply((1, 0, 0))) > 0.9 for leg in legs):
        heading += 90
    if legs[0].ankle:
        centres, _ = outline(source.model, data, foot_geoms(source, legs[0]))
        ahead = (centres - data.joint(legs[0].ankle[-1]).xanchor) @ turning(heading).apply((1, 0, 0))
        if -ahead.min() > 1.2 * ahead.max():
            heading += 180
    return heading % 360


def in_order(source: Source, legs: Sequence[Leg], heading: float) -> list[Leg]:
    """Left before right and front before hind, with the phases of a walk or a trot."""
    hips = turning(-heading).apply([source.data.joint(leg.hip[0]).xanchor for leg in legs]).round(6)
    pairs = np.argsort(-hips[:, 0], kind="stable").reshape(-1, 2)
    order = [leg for pair in pairs for leg in sorted(pair, key=lambda leg: (-hips[leg, 1], leg))]
    return [
        dataclasses.replace(legs[leg], phase=phase)
        for leg, phase in zip(order, _PHASES[len(legs)], strict=True)
    ]


def turning(degrees: float) -> Rotation:
    return Rotation.from_euler("z", degrees, degrees=True)


def foot_geoms(source: Source, leg: Leg) -> list[int]:
    """Those that can touch the ground."""
    model, (kind, name) = source.model, leg.foot_part(source.spec)
    if kind == mujoco.mjtObj.mjOBJ_GEOM:
        return [geom for geom in source.friction if geom == model.geom(name).id]
    inside = subtree(model, model.body(name).id)
    return [geom for geom in source.friction if inside[model.geom_bodyid[geom]]]


def _lowest_feet(source: Source, driven: Collection[str]) -> list[str]:
    """The end of each limb that reaches the ground: a body beyond an ankle, or else its lowest geom."""
    model, data = source.model, source.data
    heights = {geom: bottom(model, data, [geom]) for geom in source.friction}
    ground = min(heights.values(), default=0.0)
    height = data.xpos[source.root, 2] - ground
    lowest: dict[tuple[str, ...], int] = {}  # for each path of hinges from the trunk, the geom at its end
    for geom in sorted(heights, key=heights.__getitem__):
        path = tuple(_hinges_to(source, model.geom_bodyid[geom], driven))
        if path and heights[geom] < ground + _NEAR_GROUND * height:
            lowest.setdefault(path, geom)

    def heel_of(toe: tuple[str, ...]) -> int:
        inner = [lowest[path] for path in sorted(lowest, key=len) if toe[: len(path)] == path]
        return next(geom for geom in inner if heights[geom] <= heights[lowest[toe]] + _ON_GROUND * height)

    inner_paths = {path[:count] for path in lowest for count in range(len(path))}
    return [
        _foot_name(source, geom) for geom in sorted({heel_of(toe) for toe in lowest.keys() - inner_paths})
    ]


def _without(leg: Mapping[str, Any], held: Collection[str]) -> dict[str, Any]:
    lists = {key: [name for name in leg[key] if name not in held] for key in ("hip", "ankle") if key in leg}
    return {**leg, **lists}


def _foot_name(source: Source, geom: int) -> str:
    """The geom's or, if more of its body may touch as a soft foot sinks or rolls, the body's."""
    model, body = source.model, source.model.body(source.model.geom_bodyid[geom])
    mates = [mate for mate in source.friction if model.geom_bodyid[mate] == body.id]
    heights = [bottom(model, source.data, [mate]) for mate in mates]
    is_near = len(mates) > 1 and np.sort(heights)[1] - min(heights) < 2 * model.geom_size[geom, 0]
    return body.name if is_near and not source.spec.geom(body.name) else model.geom(geom).name


def _foot_body(source: Source, foot: str) -> int:
    model = source.model
    bodies = {model.body(body).name: body for body in np.flatnonzero(source.parts)}
    bodies |= {model.geom(geom).name: model.geom_bodyid[geom] for geom in source.friction}
    check_names(f"foot in {source.path} (a body, or a geom that collides)", [foot], bodies)
    return int(bodies[foot])


def _hinges_to(source: Source, body: int, driven: Collection[str]) -> list[str]:
    """The driven hinges from the trunk out to a body."""
    model, path = source.model, list[str]()
    while body != source.root:
        hinges = np.flatnonzero((model.jnt_bodyid == body) & (model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE))
        path[:0] = [name for joint in hinges if (name := model.joint(joint).name) in driven]
        body = model.body_parentid[body]
    return path


def _divide(source: Source, given: Mapping[str, Any], path: list[str]) -> Leg:
    """Split the hinges that are one leg's own into hip, knee and ankle."""
    foot = given["foot"]
    named = [*given.get("hip", ()), *([given["knee"]] if "knee" in given else ()), *given.get("ankle", ())]
    check_names(f"driven hinge of the leg of {foot}", named, path)
    model = source.model
    for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_BALL):
        if subtree(model, model.jnt_bodyid[joint])[_foot_body(source, foot)]:
            raise source.error(
                f"the leg of {foot} has the ball joint {model.joint(joint).name}: write three hinges"
            )
    if len(path) < 2:
        raise source.error(
            f"the leg of {foot} needs a hip and a knee of its own, as hinges with actuators; it has {path}: "
            + _ADD_ACTUATORS
        )
    knee = path.index(given["knee"]) if "knee" in given else _middle_joint(source, path, foot)
    hip, ankle = given.get("hip", path[:knee]), given.get("ankle", path[knee + 1 :])
    leg = Leg(tuple(hip), path[knee], tuple(ankle), foot, 0.0)
    if not hip or list(leg.joints) != [name for name in path if name in leg.joints]:
        raise source.error(
            f"list the joints of {foot} once each, a hip first, in this order: {', '.join(path)}"
        )
    if not foot_geoms(source, leg):
        raise source.error(f'the foot {foot} cannot touch the ground: give a geom of it contype="1"')
    return leg


def _middle_joint(source: Source, path: Sequence[str], foot: str) -> int:
    """The knee is the joint that is farthest from both ends of the leg, and does not merely twist it."""
    model, data = source.model, source.data
    anchors: Array = np.array([data.joint(name).xanchor for name in path])
    axes = np.array([data.joint(name).xaxis for name in path])
    inside = subtree(model, _foot_body(source, foot))
    centres, radii = outline(
        model, data, [geom for geom in source.friction if inside[model.geom_bodyid[geom]]] or [0]
    )
    to_end = centres[np.argmin(centres[:, 2] - radii)] - anchors
    bending = np.linalg.norm(np.cross(axes, to_end), axis=1)
    return 1 + int(np.argmax(np.minimum(np.linalg.norm(anchors - anchors[0], axis=1), bending)[1:]))
