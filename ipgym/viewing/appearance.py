"""A copy of a robot's model that is fit for drawing, whatever its file did about appearance."""

import copy

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot

_FIRST_HIDDEN_GROUP = 3  # MuJoCo's viewers draw geom groups 0 to 2.
_COLLISION_COLOUR = (0.85, 0.55, 0.25, 1.0)


def drawable_model(robot: Robot) -> mujoco.MjModel:
    """The robot's model with an endless floor. A robot with no visual geoms shows its collision geoms."""
    model = copy.copy(robot.model)
    alpha = np.where(
        model.geom_matid >= 0, model.mat_rgba[model.geom_matid, 3] if model.nmat else 1, model.geom_rgba[:, 3]
    )
    is_shown = (model.geom_group < _FIRST_HIDDEN_GROUP) & (alpha > 0)
    is_robot = model.body_rootid[model.geom_bodyid] == model.body(robot.trunk).id
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[model.pair_geom1] = collides[model.pair_geom2] = True
    if not (is_robot & is_shown & ~collides).any():
        hidden = is_robot & ~is_shown
        model.geom_group[hidden], model.geom_matid[hidden], model.geom_rgba[hidden] = 0, -1, _COLLISION_COLOUR
    # A plane collides without end, however large it is drawn.
    model.geom_size[(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE) & collides, :2] = 0
    return model
