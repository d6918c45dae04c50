"""The envs of a privileged teacher: a simpler robot, of which its actor has the critic's observations."""

from typing import Any

from gymnasium.spaces import Dict
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ipgym.envs.observation_groups import CRITIC, POLICY, critic_group
from ipgym.policies.run_folder import Run


def teacher_options(run: Run) -> dict[str, Any]:
    """The run's env options for a robot that is nominal and has its held joints welded.

    It steps about twice as fast, and is learned in fewer steps. The student then meets the whole robot.
    """
    options = run.env_options | {"randomize": None, "weld_held": True}
    if run.description:  # The teacher sees none of its terms, which may need the welded joints.
        options["interface"] = run.env_options["interface"] | {"observations": ["command"]}
    if isinstance(speeds := options.get("torque_speed_limit"), dict):
        options["torque_speed_limit"] = {
            name: speeds[name] for name in run.interface.joints if name in speeds
        }
    return options


class TeacherView(VecEnvWrapper):
    """Gives both groups of the observation the critic's values."""

    def __init__(self, venv: VecEnv) -> None:
        super().__init__(venv, Dict(_privileged(venv.observation_space)))

    def reset(self) -> dict[str, Any]:
        return _privileged(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for env in dones.nonzero()[0]:
            infos[env]["terminal_observation"] = _privileged(infos[env]["terminal_observation"])
        return _privileged(observations), rewards, dones, infos


def _privileged(groups: Any) -> dict[str, Any]:
    return dict.fromkeys((POLICY, CRITIC), critic_group(groups))
