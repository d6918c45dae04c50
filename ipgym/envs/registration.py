"""The env ids. Importing this loads neither MuJoCo nor Numba."""

from typing import Any, NamedTuple

import gymnasium as gym

from ipgym.core.errors import InputError, check_names

EPISODE_SECONDS = 20
REDUCED_EPISODE_STEPS = 100
_DEFAULT_CONTROL_HZ = 50

ROBOTS = {
    "IPBiped": ("biped", "a 3D biped of 70 kg, with 12 actuators"),
    "IPBiped2D": ("biped2d", "the planar biped of the SIMBICON paper: 90 kg, 6 actuators"),
    "IPQuadruped": ("quadruped", "a dog of 20 kg with point feet, and 12 actuators"),
    "IPHumanoid": ("humanoid", "the 3D biped with a waist and arms: 22 actuators"),
}
"""For the start of each id, the kind of robot and a description."""

TASK_MEANINGS = {
    "": "walk straight at a speed drawn per episode, 0.3 to 1.0 m/s",
    "Push": "the same under random pushes",
    "Stand": "stay put under random pushes; stepping is allowed",
    "Joystick": "follow commands in every direction, turning and stopping",
    "Terrain": "walk straight over slopes, steps and rough ground",
}

FOOTHOLD_TASKS = {
    "Footsteps": "land on footholds of random length, width and turn",
    "Navigate": "reach a goal among walls and holes, on footholds that a planner lays",
}
"""The tasks that only the 3D biped and the humanoid have."""

SKILL_TASKS = {
    "Reach": "walk to a target 0.3 to 1.9 m high, stop, and touch it",
    "Carry": "lift a crate of 5 to 25 kg from a table, carry it 5 m with a turn, and put it down",
    "Crate": "push or pull a crate of 10 to 60 kg for 5 m",
    "Obstacles": "step over bars up to 0.45 m high, and duck under others",
    "Stairs": "climb ten steps that rise 0.10 to 0.20 m each",
    "Course": "fetch a crate, climb steps, step over a bar, and stop",
}
"""The tasks that only the humanoid has."""

TASKS_OF = {
    "biped": TASK_MEANINGS | FOOTHOLD_TASKS,
    "biped2d": TASK_MEANINGS,
    "quadruped": TASK_MEANINGS,
    "humanoid": TASK_MEANINGS | FOOTHOLD_TASKS | SKILL_TASKS,
}

_LONGER_EPISODES = {"Carry": 30, "Crate": 30, "Obstacles": 40, "Course": 40}  # seconds


class Id(NamedTuple):
    """What an id stands for: the env's arguments `body`, which is the kind of robot, and `task`."""

    body: str
    task: str


ENVS = {f"{stem}{task}-v0": Id(kind, task) for stem, (kind, _) in ROBOTS.items() for task in TASKS_OF[kind]}
SKILL_ENVS = [env_id for env_id, parts in ENVS.items() if parts.task in SKILL_TASKS]


REDUCED = {
    "IPLipm-v0": ("lipm", "a linear pendulum chooses its foothold and step time under pushes"),
    "IPSlip-v0": ("slip", "a spring-mass runner chooses its landing angle over uneven ground"),
    "IPCompass-v0": ("compass", "the compass gait chooses its hip torque and push-off"),
}
"""For the id of each reduced model, its kind and a description. One action is one step of the legs."""

REDUCED_ID_BY_KIND = {kind: env_id for env_id, (kind, _) in REDUCED.items()}


def kind_of(env_id: str) -> str:
    """The kind of robot or of reduced model that an id has. It refuses an unknown id."""
    check_names("env", [env_id], [*ENVS, *REDUCED])
    return REDUCED[env_id][0] if env_id in REDUCED else ENVS[env_id].body


def env_id_of(kind: str, task: str = "") -> str:
    """The id of a task on a kind of robot."""
    return next(env_id for env_id, parts in ENVS.items() if parts == (kind, task))


def robot_kind_of(env_id: str) -> str:
    """As `kind_of`, but it also refuses a reduced model."""
    if (kind := kind_of(env_id)) in REDUCED_ID_BY_KIND:
        raise InputError(f"{env_id} is a reduced model, and this needs a full body, such as IPBiped-v0's")
    return kind


def register() -> None:
    """Register every id with Gymnasium."""
    single, batch = "ipgym.envs.single:LeggedEnv", "ipgym.envs.vector:LeggedVectorEnv"
    for env_id, parts in ENVS.items():
        steps, kwargs = episode_seconds(env_id) * _DEFAULT_CONTROL_HZ, parts._asdict()
        gym.register(env_id, single, vector_entry_point=batch, max_episode_steps=steps, kwargs=kwargs)
    single, batch = "ipgym.envs.reduced.env:ReducedEnv", "ipgym.envs.reduced.env:ReducedVectorEnv"
    for kind, env_id in REDUCED_ID_BY_KIND.items():
        steps, kwargs = REDUCED_EPISODE_STEPS, {"kind": kind}
        gym.register(env_id, single, vector_entry_point=batch, max_episode_steps=steps, kwargs=kwargs)


def make_batch(env_id: str, count: int, **options: Any) -> Any:
    """`gym.make_vec` for one of our ids, with episodes of the default duration at any control rate."""
    kind_of(env_id)
    return gym.make_vec(env_id, num_envs=count, **with_default_time_limit(env_id, options))


def with_default_time_limit(env_id: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options, with a `max_episode_steps` that keeps the id's duration if they set `control_hz`."""
    if isinstance(rate := options.get("control_hz"), int | float) and 1 <= rate < 1e6:
        return {"max_episode_steps": round(episode_seconds(env_id) * rate)} | options
    return options


def episode_seconds(env_id: str) -> int:
    """The duration of an id's episodes, in s."""
    return _LONGER_EPISODES.get(ENVS[env_id].task, EPISODE_SECONDS) if env_id in ENVS else EPISODE_SECONDS
