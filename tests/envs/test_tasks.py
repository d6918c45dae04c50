import gymnasium as gym
import numpy as np


def history(env_id, walk, **options):
    """The command and the size of the push of 24 envs over 12 s."""
    envs = gym.make_vec(env_id, num_envs=24, autoreset_mode="Disabled", **options)
    states = [envs.state for _ in walk(envs, 600)]
    return np.array([s.command for s in states]), np.linalg.norm([s.push_force for s in states], axis=2)


def test_walking_draws_one_forward_speed_and_never_pushes(walk):
    commands, pushes = history("IPBiped-v0", walk)
    assert (commands == commands[0]).all()
    assert 0.3 <= commands[..., 0].min() < 0.45 < 0.85 < commands[..., 0].max() <= 1.0
    assert not commands[..., 1:].any()
    assert not pushes.any()


def test_pushes_come_at_random_times_and_never_at_the_start(walk):
    _, pushes = history("IPBipedPush-v0", walk)
    first = np.argmax(pushes > 0, axis=0) * 0.02
    assert first.min() > 2
    assert first.std() > 0.5


def test_standing_commands_nothing_and_pushes(walk):
    commands, pushes = history("IPBipedStand-v0", walk)
    assert not commands.any()
    assert pushes.any(axis=0).all()


def test_the_joystick_redraws_its_commands_and_sometimes_stops(walk):
    commands, _ = history("IPBipedJoystick-v0", walk)
    assert (commands[0] != commands[-1]).any(axis=1).mean() > 0.8
    assert (commands.min(axis=(0, 1)) < -0.2).all()
    assert (~commands.any(axis=2)).any()


def test_options_override_the_tasks_commands_and_pushes(walk):
    commands, pushes = history("IPBipedStand-v0", walk, command=(0.5, 0, 0), pushes=None)
    assert (commands == (0.5, 0, 0)).all()
    assert not pushes.any()
