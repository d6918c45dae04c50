"""The legs of an imported robot: completing, validating and ordering them."""

import dataclasses
import math
from collections import Counter
from collections.abc import Collection, Sequence

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.bodies.anatomy.legs import find_feet, find_knee, leg_joints, touches_alone
from ipgym.bodies.anatomy.tree import Chain
from ipgym.bodies.imported.description import Description
from ipgym.bodies.imported.source import SourceModel
from ipgym.bodies.legs import Leg
from ipgym.bodies.shapes import hull_spheres
from ipgym.core.errors import check_names

_PHASES = {2: (0.0, 0.5), 4: (0.0, 0.5, 0.5, 0.0)}  # by the number of legs: a walk, and a trot
_HINGE, _BALL = mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_BALL
_MAX_CAMBER = 0.5  # the sine of the angle between a wheel's axle and the ground
_ROUNDNESS = 0.9  # a wheel's smallest radius, as a share of its largest
_ADD_ACTUATORS = 'give each joint a <motor joint="..."/> or a <position joint="..."/>'
_NAME_FEET = "If it has two or four, name their feet: ipgym inspect FILE --feet NAME NAME"


def complete_legs(source: SourceModel, given: Sequence[Description], held: Collection[str]) -> list[Leg]:
    """Complete the legs of a description, each of which names at least its foot. If it has none, find them.

    The joints in `held` are left out of the legs. The phases are set later, by `sort_legs`.
    """
    if not (source.actuators and source.friction):
        lack = "no geom that can touch the ground" if source.actuators else "no actuator on a hinge"
        cure = 'give its feet contype="1"' if source.actuators else _actuator_advice(source)
        raise source.error(f"this is not a legged robot that can walk: it has {lack}. If it has legs, {cure}")
    moved = [source.model.joint(name) for name in source.actuators if name not in held]
    hinges = [joint.id for joint in moved if joint.type[0] == _HINGE]
    if not given:
        lowest = find_feet(source, source.root, source.friction, hinges)
        given = [{"foot": _foot_name(source, geom)} for geom in lowest]
    feet = [leg["foot"] for leg in given]
    for foot in feet:
        _refuse_wheel(source, foot)
    if len(set(feet)) < len(feet):
        raise source.error(f"name each foot once; got {', '.join(feet)}")
    if len(feet) not in ((2,) if source.is_planar else _PHASES):
        raise source.error(
            f"this is not a biped or a quadruped: it has {len(feet)} legs, or limbs with actuators that "
            f"reach the ground ({', '.join(feet) or 'none'}). {_NAME_FEET}"
        )
    chains = [source.chain_to(_foot_body(source, foot), hinges) for foot in feet]
    own_joints = [leg_joints(chain, chains) for chain in chains]
    legs = [_complete_leg(source, leg, joints, held) for leg, joints in zip(given, own_joints, strict=True)]
    shapes = Counter((len(leg.hip), len(leg.ankle)) for leg in legs)
    if [*shapes.values()] == [2, 2] and not any(leg.keys() & {"hip", "ankle"} for leg in given):
        # Front and hind legs differ, as an animal's do: a shoulder blade or a toe is held.
        hips, ankles = np.min([*shapes], axis=0)
        return [dataclasses.replace(leg, hip=leg.hip[-hips:], ankle=leg.ankle[:ankles]) for leg in legs]
    if len(shapes) > 1:
        counts = ", ".join(f"{leg.foot}: {len(leg.hip)} and {len(leg.ankle)}" for leg in legs)
        raise source.error(
            f"the legs must be alike in the number of their hip and ankle joints ({counts}). "
            "In a description, list the joints that are too many under [held]"
        )
    return legs


def find_heading(source: SourceModel, legs: Sequence[Leg]) -> float:
    """The yaw of the robot's front from the world's x axis, in degrees.

    It is the trunk's x axis, corrected so that the knees bend about a sideways axis and the toes point ahead.
    """
    data = source.data
    x, y, z = data.xmat[source.root].reshape(3, 3)[:, 0]
    heading = round(math.degrees(math.atan2(y, x)), 6) + 0.0 if abs(z) < 0.7 else 0.0
    if all(abs(data.joint(leg.knee).xaxis @ yaw_rotation(heading).apply((1, 0, 0))) > 0.9 for leg in legs):
        heading += 90
    if legs[0].ankle:
        centres, _ = hull_spheres(source.model, data, foot_geoms(source, legs[0]))
        ahead = (centres - data.joint(legs[0].ankle[-1]).xanchor) @ yaw_rotation(heading).apply((1, 0, 0))
        if -ahead.min() > 1.2 * ahead.max():
            heading += 180
    return heading % 360


def sort_legs(source: SourceModel, legs: Sequence[Leg], heading: float) -> list[Leg]:
    """Order the legs left before right and front before hind, and give them their gait phases."""
    hips = yaw_rotation(-heading).apply([source.data.joint(leg.hip[0]).xanchor for leg in legs]).round(6)
    pairs = np.argsort(-hips[:, 0], kind="stable").reshape(-1, 2)
    ordered = [legs[i] for pair in pairs for i in sorted(pair, key=lambda i: (-hips[i, 1], i))]
    return [dataclasses.replace(leg, phase=_PHASES[len(legs)][i]) for i, leg in enumerate(ordered)]


def yaw_rotation(degrees: float) -> Rotation:
    return Rotation.from_euler("z", degrees, degrees=True)


def foot_geoms(source: SourceModel, leg: Leg) -> list[int]:
    """The geoms of this leg's foot that can touch the ground."""
    kind, name = leg.foot_part(source.spec)
    if kind == mujoco.mjtObj.mjOBJ_GEOM:
        return [geom for geom in source.friction if geom == source.model.geom(name).id]
    return _ground_geoms(source, source.model.body(name).id)


def _ground_geoms(source: SourceModel, body: int) -> list[int]:
    """The geoms of this body's subtree that can touch the ground."""
    return [geom for geom in source.friction if source.in_subtree[body, source.model.geom_bodyid[geom]]]


def _foot_name(source: SourceModel, geom: int) -> str:
    """How a description names the foot with this lowest geom. In a clash, a geom's name hides a body's."""
    body = source.name_of(source.model.geom_bodyid[geom])
    is_geom = touches_alone(source, geom, source.friction) or source.spec.geom(body)
    return source.model.geom(geom).name if is_geom else body


def _foot_body(source: SourceModel, foot: str) -> int:
    """The body of a foot that is named as a body or as a geom."""
    model = source.model
    bodies = {model.body(body).name: body for body in np.flatnonzero(source.in_robot)}
    bodies |= {model.geom(geom).name: model.geom_bodyid[geom] for geom in source.friction}
    check_names(f"foot in {source.path} (a body, or a geom that collides)", [foot], bodies)
    return int(bodies[foot])


def _refuse_wheel(source: SourceModel, foot: str) -> None:
    """Refuse a foot that is round about a level hinge without limits, whether that is driven or not."""
    model, body, qpos = source.model, _foot_body(source, foot), source.data.qpos.copy()
    chain, geoms = source.chain_to(body, source.limb_joints(source.root)), _ground_geoms(source, body)
    if not (chain and geoms) or model.jnt_type[axle := chain[-1]] != _HINGE or model.jnt_limited[axle]:
        return
    radii, is_level = [], abs(source.data.xaxis[axle, 2]) < _MAX_CAMBER
    for angle in range(6):  # rad
        source.set_qpos(qpos + angle * (np.arange(model.nq) == model.jnt_qposadr[axle]))
        radii.append(source.data.xanchor[axle, 2] - source.lowest_z(*geoms))
    source.set_qpos(qpos)
    if is_level and min(radii) > _ROUNDNESS * max(radii) > 0:
        raise source.error(
            f"{foot} is a wheel, on the joint {model.joint(axle).name}, and wheels are not supported. If it "
            "is a round foot, give that joint a range"
        )


def _actuator_advice(source: SourceModel) -> str:
    """What to do about a leg that has too few actuators on its hinges."""
    if (source.model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON).any():
        return f"tendon drives are not supported, so {_ADD_ACTUATORS}"
    return _ADD_ACTUATORS


def _complete_leg(source: SourceModel, given: Description, joints: Chain, held: Collection[str]) -> Leg:
    """Split one leg's own hinges into hip, knee and ankle, wherever `given` does not say."""
    model, foot = source.model, given["foot"]
    names, foot_body = [model.joint(joint).name for joint in joints], _foot_body(source, foot)
    listed = {key: [j for j in given[key] if j not in held] for key in ("hip", "ankle") if key in given}
    named = [*listed.get("hip", ()), *([given["knee"]] if "knee" in given else ()), *listed.get("ankle", ())]
    check_names(f"driven hinge of the leg of {foot}", named, names)
    if balls := [
        j for j in source.chain_to(foot_body, source.limb_joints(source.root)) if model.jnt_type[j] == _BALL
    ]:
        ball = model.joint(balls[0]).name
        raise source.error(f"the leg of {foot} has the ball joint {ball}: write three hinges")
    if len(names) < 2:
        raise source.error(
            f"the leg of {foot} needs a hip and a knee of its own, as hinges with actuators; it has {names}: "
            + _actuator_advice(source)
        )
    # A foot with no geom on the ground is refused below, unless an ankle gives it one.
    geoms = _ground_geoms(source, foot_body) or [0]
    knee = names.index(given["knee"]) if "knee" in given else find_knee(source, joints, geoms)
    hip, ankle = listed.get("hip", names[:knee]), listed.get("ankle", names[knee + 1 :])
    leg = Leg(tuple(hip), names[knee], tuple(ankle), foot, 0.0)
    if not hip or list(leg.joints) != [name for name in names if name in leg.joints]:
        order = ", ".join(names)
        raise source.error(f"list the joints of {foot} once each, a hip first, in this order: {order}")
    if not foot_geoms(source, leg):
        raise source.error(f'the foot {foot} cannot touch the ground: give a geom of it contype="1"')
    return leg
