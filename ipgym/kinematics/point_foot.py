"""Inverse kinematics (IK) for a leg of three hinges that ends in a point or a ball.

The axes may point any way, and need not meet. The search starts from the pose that it is given, so the knee
stays bent to the same side.
"""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import ZERO, Vector, add, clamp, cross, dot, norm, scale, subtract, vector
from ipgym.kinematics.chain import forward_kinematics, jacobian_column, link_point

_MAX_ITERATIONS = 8
_MAX_STEP = 0.6  # radians
_TOLERANCE = 1e-3  # radians
_DAMPING = 1e-4  # of the Jacobian's squared size: it keeps the rates of a straight leg finite


@kernel
def foot_centre(chain: Record, pose: Record) -> Vector:
    """The centre of the foot's ball, relative to the trunk's origin."""
    return link_point(chain, pose, 2, vector(chain.sole))


@kernel
def joint_velocities_for(pose: Record, point: Vector, velocity: Vector) -> Vector:
    """The joint rates that give this velocity, relative to the trunk, to a point of the last link."""
    return _damped_least_squares(_jacobian(pose, point), velocity)


@kernel
def solve_point_foot_ik(chain: Record, pose: Record, goal: Vector) -> None:
    """Bring the foot's centre to `goal` by Newton's method, or as near as the joints' limits allow."""
    for _ in range(_MAX_ITERATIONS):
        step = _newton_step(chain, pose, goal)
        size = norm(step)
        for k in range(3):
            angle = pose.angles[k] + step[k] * _MAX_STEP / max(size, _MAX_STEP)
            pose.angles[k] = clamp(angle, chain.limits[k, 0], chain.limits[k, 1])
        forward_kinematics(chain, pose)
        if size < _TOLERANCE:
            return


@kernel
def _newton_step(chain: Record, pose: Record, goal: Vector) -> Vector:
    """The change of the three angles toward `goal`, in rad."""
    foot = foot_centre(chain, pose)
    columns, error = _jacobian(pose, foot), subtract(goal, foot)
    # Toward a goal that is far out of reach, steps for the whole error would overshoot.
    max_error = norm(subtract(foot, vector(pose.anchor[0])))
    error = scale(error, min(max_error / max(norm(error), 1e-12), 1.0))
    step = _damped_least_squares(columns, error)
    # The other joints must not count on one that is against its limit.
    free = (
        ZERO if _is_at_limit(chain, pose, 0, step[0]) else columns[0],
        ZERO if _is_at_limit(chain, pose, 1, step[1]) else columns[1],
        ZERO if _is_at_limit(chain, pose, 2, step[2]) else columns[2],
    )
    return _damped_least_squares(free, error)


@kernel
def _is_at_limit(chain: Record, pose: Record, k: int, turn: float) -> bool:
    """Whether joint k is at the limit that a change of `turn` would push it into."""
    return pose.angles[k] >= chain.limits[k, 1] if turn > 0 else pose.angles[k] <= chain.limits[k, 0]


@kernel
def _jacobian(pose: Record, point: Vector) -> tuple[Vector, Vector, Vector]:
    """The three columns of a point's Jacobian."""
    return (jacobian_column(pose, 0, point), jacobian_column(pose, 1, point), jacobian_column(pose, 2, point))


@kernel
def _damped_least_squares(columns: tuple[Vector, Vector, Vector], wanted: Vector) -> Vector:
    """Solve (J'J + damping) x = J' wanted by Cramer's rule."""
    a, b, c = columns
    damping = _DAMPING * (dot(a, a) + dot(b, b) + dot(c, c)) + 1e-12
    first = (dot(a, a) + damping, dot(a, b), dot(a, c))
    second = (dot(a, b), dot(b, b) + damping, dot(b, c))
    third = (dot(a, c), dot(b, c), dot(c, c) + damping)
    total = add(scale(cross(second, third), dot(a, wanted)), scale(cross(third, first), dot(b, wanted)))
    total = add(total, scale(cross(first, second), dot(c, wanted)))
    return scale(total, 1 / dot(first, cross(second, third)))
