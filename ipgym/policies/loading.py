"""`load_policy`: the public way to get a policy from whatever names one."""

from ipgym.policies.interface import AnyEnv, simulation_of
from ipgym.policies.protocol import Normalize, Policy
from ipgym.policies.source import PolicyLike, resolve_policy


def load_policy(source: PolicyLike, env: AnyEnv, *, normalize: Normalize = None) -> Policy:
    """Load a baseline, a trained network or a policy of your own, for an env.

    Args:
        source: One of these.

            - A name: `"coros"`, `"simbicon"`, `"preview"`, `"raibert"`, `"pretrained"`,
              `"pretrained:joystick"`, or `"hold"` for the zero action. For a reduced model: `"capture"`,
              `"hopper"` or `"lqr"`.
            - A baseline with one of its gaits, as in `"simbicon:run"`.
            - A run folder from `ipgym train`, or a TOML file from `ipgym tune`.
            - A policy description, for an env that was made with it as `interface`. A TorchScript network
              runs code when it is loaded.
            - A Stable-Baselines3 model, or its `.zip`, which runs code when it is loaded.
            - `"package.module:factory"` or `"file.py:factory"`, where `factory(env)` returns a policy.
            - An object with `predict`, or a function from one observation to one action.
        env: An ipgym env: single, vector or a Stable-Baselines3 `VecEnv`, with or without wrappers.
        normalize: A Stable-Baselines3 model's `VecNormalize`, or its file. By default it is taken from the
            model's env or from beside the zip. False says that the model was trained without one.

    Returns:
        A `Policy`, whose `predict` takes one observation or a batch.

    Raises:
        InputError: If there is no such policy, or it does not fit the env's robot, observations or actions.

    Example:
        >>> env = gym.make("IPBiped-v0")
        >>> policy = ipgym.load_policy("coros", env)
        >>> observation, info = env.reset(seed=0)
        >>> action, state = policy.predict(observation)
    """
    simulation_of(env)  # This refuses an env that is not ipgym's.
    return resolve_policy(source).load(env, normalize)
