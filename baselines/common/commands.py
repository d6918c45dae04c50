"""Command tracking: from the env's command (forward speed, leftward speed, yaw rate) to setpoints."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp, norm, vector

_MAX_YAW = 0.5  # rad


@kernel
def track_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Ramp `memory.velocity_setpoint` toward the command, and integrate the velocity error.

    `trim_rate` is the integral's gain, and `trim_limit` its bound. `trim_error` is the largest error that is
    integrated, so a push adds little.
    """
    setpoint, max_change = memory.velocity_setpoint, params.acceleration * model.dt
    command = (clamp(obs.command[0], model.speed_range[0], model.speed_range[1]), obs.command[1])
    for axis in range(2):
        setpoint[axis] += clamp(command[axis] - setpoint[axis], -max_change, max_change)
        error = clamp(command[axis] - obs.com_velocity[axis], -params.trim_error, params.trim_error)
        integral = memory.error_integral[axis] + params.trim_rate * error * model.dt
        memory.error_integral[axis] = clamp(integral, -params.trim_limit, params.trim_limit)


@kernel
def lateral_speed_target(obs: Record, memory: Record, params: Record) -> float:
    """The leftward speed to step for, in m/s. In a turn the feet must land outside the path, to bend it."""
    # `banking` is a gain on the centripetal acceleration. It moves the feet, and does not roll the trunk.
    forward, left = memory.velocity_setpoint
    return left + memory.error_integral[1] + params.banking * forward * obs.command[2]


@kernel
def yaw_target(obs: Record) -> float:
    """The yaw to give the trunk and the swing leg, in rad: the heading error, clamped."""
    return clamp(obs.heading_error[0], -_MAX_YAW, _MAX_YAW)


@kernel
def is_zero_command(obs: Record) -> bool:
    """Whether the robot is told to stand still."""
    return norm(vector(obs.command)) < 1e-3


@kernel
def velocity_error(obs: Record, memory: Record) -> tuple[float, float]:
    """The CoM's forward and leftward velocity minus the setpoint, in m/s."""
    forward, left = memory.velocity_setpoint
    return obs.com_velocity[0] - forward, obs.com_velocity[1] - left
