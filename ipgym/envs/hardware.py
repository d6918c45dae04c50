"""Domain randomization of single links, joints and sensors: how one built robot differs from its drawings."""

from collections.abc import Mapping

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.random import scramble, uniform
from ipgym.core.records import Array, columns, record_type
from ipgym.envs.randomize import PART_SETTINGS, Range
from ipgym.simulation.constants import actuators_of, control_of
from ipgym.simulation.physics import Physics

BIASES = frozenset({"encoder_bias", "imu_bias", "gyro_bias"})

_FACTORS = ("link_mass", "kp", "kd", "armature")  # The other settings are added, so they are nominally 0.
_SALT = 0x6861726477617265  # It sets these draws apart from the sensor noise, which has the same source.


class HardwareVariation:
    """Draws `PART_SETTINGS` for each env at its reset, and applies them to its model and its sensors.

    The draws take nothing from an env's random streams, so they change neither its commands nor its pushes.
    They come on top of the whole robot's `mass` and `motor_strength`, which `Randomizer` applies first.

    Args:
        robot: The nominal robot.
        model: The env's model, before any randomization.
        ranges: All the ranges of the option `randomize`.
        states: The envs' states.

    Attributes:
        draws: A record for each env, with an array for each of `PART_SETTINGS`.
        body_ipos: Each env's `body_ipos`: where each body's centre of mass lies in its frame, in m.
    """

    def __init__(
        self, robot: Robot, model: mujoco.MjModel, ranges: Mapping[str, Range], states: Array
    ) -> None:
        self._states, self._varied = states, ranges.keys() & PART_SETTINGS.keys()
        root, self._joint_names = model.body(robot.trunk).id, [*robot.joint_names, *robot.held]
        self._links = np.flatnonzero(model.body_rootid == root)
        self._trunk = np.argmax(model.body_mass * (model.body_weldid == root))  # The root may have no mass.
        self._dofs = np.array([model.joint(name).dofadr[0] for name in self._joint_names])
        indices, per_rad = zip(*(control_of(robot, name) for name in self._joint_names), strict=True)
        self._controls, self._control_per_rad = np.array(indices), np.array(per_rad)
        self._actuators = actuators_of(robot, self._joint_names)
        self._is_servo = model.actuator_biasprm[self._actuators, 1] < 0  # A torque source has no gains.
        self._has_fixed_gain = model.actuator_gaintype[self._actuators] == mujoco.mjtGain.mjGAIN_FIXED.value
        self._moved = len(robot.joint_names)
        fields = ("body_mass", "body_inertia", "dof_frictionloss", "dof_armature", "body_ipos")
        self._nominal = {
            name: getattr(model, name).copy() for name in (*fields, "actuator_gainprm", "actuator_biasprm")
        }
        self.body_ipos = np.tile(model.body_ipos, (len(states), 1, 1))

        counts = {"link": len(self._links), "joint": len(self._dofs), "axis": 3}
        sizes = {name: counts[setting.each] for name, setting in PART_SETTINGS.items()}
        self.draws = np.zeros(len(states), record_type({name: (size,) for name, size in sizes.items()}))
        bounds = [ranges.get(name, (float(name in _FACTORS),) * 2) for name in sizes]
        self._bounds = np.repeat(bounds, list(sizes.values()), axis=0)
        columns(self.draws)[:] = self._bounds.mean(axis=1)

    def draw(self, physics: Physics, env_mask: Array) -> None:
        """Draw new values for these envs, and apply them."""
        if self._varied:
            _draw_parts(self._states, self._bounds, columns(self.draws), env_mask)
            self.update_models(physics, env_mask)

    def update_models(self, physics: Physics, env_mask: Array) -> None:
        """Apply the draws to these envs' models. Set their physical state afterwards."""
        envs, draws, nominal = np.flatnonzero(env_mask)[:, None], self.draws[env_mask], self._nominal
        links, dofs, field = self._links, self._dofs, physics.model_field
        if "link_mass" in self._varied:
            factor = draws["link_mass"] * self._states["mass_factor"][envs]
            field("body_mass")[envs, links] = nominal["body_mass"][links] * factor
            field("body_inertia")[envs, links] = nominal["body_inertia"][links] * factor[..., None]
        if "com_offset" in self._varied:
            self.body_ipos[env_mask, self._trunk] = nominal["body_ipos"][self._trunk] + draws["com_offset"]
            field("body_ipos")[env_mask, self._trunk] = self.body_ipos[env_mask, self._trunk]
        if "joint_friction" in self._varied:
            field("dof_frictionloss")[envs, dofs] = (
                nominal["dof_frictionloss"][dofs] + draws["joint_friction"]
            )
        if "armature" in self._varied:
            field("dof_armature")[envs, dofs] = nominal["dof_armature"][dofs] * draws["armature"]
        if self._varied & {"kp", "kd"}:
            self._scale_gains(physics, envs, draws)
        if self._varied & {"link_mass", "com_offset", "armature"}:
            physics.update_constants(env_mask)

    def _scale_gains(self, physics: Physics, envs: Array, draws: Array) -> None:
        """A servo's force is `gainprm[0] * target + biasprm[1] * angle + biasprm[2] * rate`."""
        for field, column, name, applies in (
            ("actuator_gainprm", 0, "kp", self._is_servo & self._has_fixed_gain),
            ("actuator_biasprm", 1, "kp", self._is_servo),
            ("actuator_biasprm", 2, "kd", self._is_servo),
        ):
            actuators, factor = self._actuators[applies], draws[name] * self._states["motor_strength"][envs]
            gains = self._nominal[field][actuators, column] * factor[:, applies]
            physics.model_field(field)[envs, actuators, column] = gains

    def offset_targets(self, ctrl: Array, driven: int, env_mask: Array) -> None:
        """Correct the new targets of the first `driven` joints: a servo steers by its own biased encoder."""
        if "encoder_bias" in self._varied:
            offsets = self.draws["encoder_bias"][env_mask] * self._control_per_rad * self._is_servo
            ctrl[np.flatnonzero(env_mask)[:, None], self._controls[:driven]] -= offsets[:, :driven]

    @property
    def has_biases(self) -> bool:
        """Whether `add_bias` changes any term."""
        return bool(self._varied & BIASES)

    def add_bias(self, term: str, values: Array, env_mask: Array, joints: tuple[str, ...] = ()) -> None:
        """Add the sensors' biases to these envs' values of an observation term, if it has any.

        Args:
            term: The name of a built-in term, or of a policy description's.
            values: Of shape (envs, width). It is changed in place.
            env_mask: The envs to change.
            joints: The joints of a term that has a value for each. By default, the robot's `joint_names`.
        """
        draws = self.draws[env_mask]
        match term:
            case "joint_angles" | "joint_pos" if not joints:
                values[env_mask] += draws["encoder_bias"][:, : self._moved]
            case "joint_pos":  # A joint with no actuator has no bias.
                values[env_mask] += draws["encoder_bias"] @ np.equal.outer(self._joint_names, joints)
            case "trunk_angular_velocity" | "base_ang_vel":
                values[env_mask] += draws["gyro_bias"]
            case "trunk_attitude" | "base_euler":
                values[env_mask] += draws["imu_bias"][:, : values.shape[1]]
            case "projected_gravity":  # To first order, this is the vector in a frame turned by the bias.
                values[env_mask] += np.cross(values[env_mask], draws["imu_bias"])


@kernel
def _draw_parts(states: Array, bounds: Array, values: Array, env_mask: Array) -> None:
    """Draw every value, even a fixed one, so that one setting's do not depend on which others vary."""
    stream = np.zeros(1, np.uint64)
    for i in range(len(states)):
        if env_mask[i]:
            stream[0] = scramble(states[i].scene_stream[0] ^ np.uint64(_SALT))
            for column in range(len(bounds)):
                values[i, column] = uniform(stream, bounds[column, 0], bounds[column, 1])
