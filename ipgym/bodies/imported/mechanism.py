"""A robot's gears and closed loops, which make joints without an actuator follow those with one."""

from pathlib import Path

import mujoco
import numpy as np

from ipgym.bodies.imported.description import Description
from ipgym.bodies.imported.loading import load_file
from ipgym.bodies.imported.source import Angles, SourceModel
from ipgym.core.records import Array

_OBJ, _WRAP, _EQ = mujoco.mjtObj, mujoco.mjtWrap, mujoco.mjtEq
_NEAR_GROUND = 0.15  # of the CoM's height
_ITERATIONS, _LARGEST_STEP, _CLOSED = 30, 0.3, 1e-12  # of closing the loops: a count, rad, and m or rad
_OPEN = 0.002  # m or rad
_NUDGE, _FOLLOWS = 0.02, 0.001  # rad


class Mechanism(SourceModel):
    """The robot to import, whose loops stay closed as its joints are moved.

    A motor that turns a leg's joint through a gear counts in `actuators` as that joint's own, unless the
    description names the motor's joint.

    Args:
        description: A robot description, complete or not.

    Attributes:
        original: The file's model, as MuJoCo compiles it.
        notes: A sentence for each thing that had to be added to the file.
        tendons: The ids of the tendons that touch nothing but the robot's limbs and sites.
        equalities: Likewise, of the equality constraints.
        gears: The names of the joints that are driven through a gear.
        gear_ratios: By the id of each such motor's joint, its angle per radian of the joint that it drives.
    """

    def __init__(self, description: Description) -> None:
        loaded = load_file(path := Path(description["model"]))
        super().__init__(path, loaded, description.get("trunk"), description.get("keyframe"))
        self.original, self.notes, model = loaded.original, loaded.notes, self.model
        self._limb_joints = self.limb_joints(self.root)
        self.tendons = [index for index in range(model.ntendon) if self._owns_tendon(index)]
        self.equalities = [index for index in range(model.neq) if self._owns_equality(index)]
        self.gears: set[str] = set()
        self.gear_ratios: dict[int, float] = {}
        for index in self.equalities:
            self._read_gear(index, {*description.get("joints", ()), *description.get("held", ())})
        self._passive = [j for j in self._limb_joints if model.joint(j).name not in self.actuators]
        self._standing_qpos = self.data.qpos.copy()
        self.standing_angles = {name: float(self.data.joint(name).qpos[0]) for name in self.actuators}
        self.set_angles({})

    def set_angles(self, angles: Angles) -> None:
        """Move these joints, and the passive ones as little from the standing pose as closes the loops."""
        for joint in self._passive:
            pose = self.data.joint(joint).qpos
            pose[:] = self._standing_qpos[self.model.jnt_qposadr[joint] :][: len(pose)]
        super().set_angles(angles)
        dofs = np.flatnonzero(np.isin(self.model.dof_jntid, self._passive))
        # A stiff spring, such as those in Cassie's legs, hardly bends.
        compliance = (1 + self.model.jnt_stiffness[self.model.dof_jntid[dofs]].clip(0)) ** -0.5
        for _ in range(_ITERATIONS if self.equalities and self._passive else 0):
            gaps, jacobian, ids = self._loop_gaps(dofs)
            step = np.zeros(self.model.nv)
            step[dofs] = -compliance * np.linalg.lstsq(jacobian * compliance, gaps, rcond=1e-6)[0]
            if np.abs(step).max() < _CLOSED:
                break
            # A linkage could jump to another branch. A gear cannot, and may have many turns to make.
            in_linkage = jacobian[self.model.eq_type[ids] != _EQ.mjEQ_JOINT].any(axis=0)
            size = np.abs(step[dofs[in_linkage]]).max(initial=_LARGEST_STEP)
            mujoco.mj_integratePos(self.model, self.data.qpos, step, _LARGEST_STEP / size)
            self.set_qpos(self.data.qpos)

    def open_loops(self) -> list[int]:
        """The ids of the equality constraints that the present pose does not meet."""
        gaps, _, ids = self._loop_gaps(np.zeros(0, int))
        return sorted(set(ids[np.abs(gaps) > _OPEN].tolist()))

    def is_pulled_by_tendon(self, joint: int) -> bool:
        """Whether an actuator's tendon changes its length when this joint moves."""
        model, velocity = self.model, np.zeros(self.model.nv)
        tendons = model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON, 0]
        velocity[model.jnt_dofadr[joint]], qpos, lengths = 1, self.data.qpos.copy(), []
        for angle in (_NUDGE, 0):
            mujoco.mj_integratePos(model, moved := qpos.copy(), velocity, angle)
            self.set_qpos(moved)
            mujoco.mj_tendon(model, self.data)
            lengths.append(self.data.ten_length[tendons])
        return not np.allclose(lengths[0], lengths[1], rtol=0, atol=1e-9)

    def passive_pose(self) -> dict[str, list[float]]:
        """The present `qpos` of each joint that has no actuator, unless it is that of the pose as written."""
        poses = {self.model.joint(joint).name: self.data.joint(joint).qpos for joint in self._passive}
        written = (self.model.qpos0[self.model.jnt_qposadr[joint] :] for joint in self._passive)
        return {
            name: pose.tolist()
            for (name, pose), default in zip(poses.items(), written, strict=True)
            if not np.allclose(pose, default[: len(pose)], rtol=0, atol=1e-9)
        }

    def followers_of(self, name: str) -> set[int]:
        """The ids of the passive joints that move when this actuated joint does."""
        if not self.equalities:
            return set()
        angle, before = self.data.joint(name).qpos[0], [self.data.joint(j).qpos.copy() for j in self._passive]
        self.set_angles({name: angle + _NUDGE})
        poses = zip(self._passive, before, strict=True)
        moved = {
            joint for joint, pose in poses if np.abs(self.data.joint(joint).qpos - pose).max() > _FOLLOWS
        }
        self.set_angles({name: angle})
        return moved

    def _loop_gaps(self, dofs: Array) -> tuple[Array, Array, Array]:
        """For each row of the robot's active equalities: the residual, Jacobian for these dofs, and id."""
        model, data = self.model, self.data
        mujoco.mj_tendon(model, data)
        mujoco.mj_makeConstraint(model, data)
        rows = (data.efc_type == mujoco.mjtConstraint.mjCNSTR_EQUALITY) & np.isin(
            data.efc_id, self.equalities
        )
        columns = np.zeros((len(dofs), data.nefc))
        for column, velocity in zip(columns, np.eye(model.nv)[dofs], strict=True):
            mujoco.mj_mulJacVec(model, data, column, velocity)
        return data.efc_pos[rows], columns.T[rows], data.efc_id[rows]

    def _read_gear(self, equality: int, named: set[str]) -> None:
        """If this constraint gears a leg's joint to a motor beside the leg, move its actuators."""
        model = self.model
        _, slope, *curve = model.eq_data[equality, :5]
        first, second = model.eq_obj1id[equality], model.eq_obj2id[equality]
        is_gear = model.eq_type[equality] == _EQ.mjEQ_JOINT and second >= 0 and slope and not any(curve)
        if not (is_gear and model.eq_active0[equality]):
            return
        for motor, joint, ratio in ((first, second, slope), (second, first, 1 / slope)):
            motor_name, name = model.joint(motor).name, model.joint(joint).name
            is_beside_leg = self._lowest(motor) > self._lowest(joint) and self._reaches_ground(joint)
            if is_beside_leg and motor_name in self.actuators.keys() - named - self.gears:
                self.actuators[name] = [*self.actuators.get(name, ()), *self.actuators.pop(motor_name)]
                self.gear_ratios[motor] = float(ratio)
                self.gears.add(name)

    def _lowest(self, joint: int) -> float:
        """The height of the lowest point of what a joint carries; infinite if none of it meets the ground."""
        carried = self.in_subtree[self.model.jnt_bodyid[joint], self.model.geom_bodyid]
        geoms = [geom for geom in self.friction if carried[geom]]
        return self.lowest_z(*geoms) if geoms else np.inf

    def _reaches_ground(self, joint: int) -> bool:
        ground = self.lowest_z(*self.friction)
        return bool(
            self._lowest(joint) - ground < _NEAR_GROUND * (self.data.subtree_com[self.root, 2] - ground)
        )

    def _owns_tendon(self, index: int) -> bool:
        model = self.model
        path = slice(model.tendon_adr[index], model.tendon_adr[index] + model.tendon_num[index])
        ids, kinds = model.wrap_objid[path], model.wrap_type[path]
        geoms = ids[(kinds == _WRAP.mjWRAP_SPHERE) | (kinds == _WRAP.mjWRAP_CYLINDER)]
        bodies = [*model.site_bodyid[ids[kinds == _WRAP.mjWRAP_SITE]], *model.geom_bodyid[geoms]]
        joints = ids[kinds == _WRAP.mjWRAP_JOINT]
        return bool(self.in_robot[bodies].all() and np.isin(joints, self._limb_joints).all())

    def _owns_equality(self, index: int) -> bool:
        model = self.model
        ends = [end for end in (model.eq_obj1id[index], model.eq_obj2id[index]) if end >= 0]
        match _EQ(model.eq_type[index]):
            case _EQ.mjEQ_CONNECT | _EQ.mjEQ_WELD:
                is_site = model.eq_objtype[index] == _OBJ.mjOBJ_SITE
                return bool(self.in_robot[model.site_bodyid[ends] if is_site else ends].all())
            case _EQ.mjEQ_JOINT:
                return set(ends) <= set(self._limb_joints)
            case _EQ.mjEQ_TENDON:
                return set(ends) <= set(self.tendons)
        return False
