"""A policy in a window, where a person steers it and shoves it."""

import contextlib

import glfw
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.evaluation.running.playback import Player
from ipgym.viewing.moment import Clip
from ipgym.viewing.window import Window

_NUDGES = {
    glfw.KEY_UP: (0.1, 0, 0),
    glfw.KEY_DOWN: (-0.1, 0, 0),
    glfw.KEY_HOME: (0, 0.1, 0),
    glfw.KEY_END: (0, -0.1, 0),
    glfw.KEY_LEFT: (0, 0, 0.25),
    glfw.KEY_RIGHT: (0, 0, -0.25),
}
"""What each key adds to the command. MuJoCo's viewer keeps the letters for itself."""

_USUAL_KICK = 1.0  # m/s: the push of the Enter key over the mass, if the script has none
_PAUSE = 1.0  # seconds for which a fall or the end of a clip stays in view


def steer(player: Player) -> None:
    """Play until the window is closed, starting again after each fall."""
    sim = player.sim
    impulse = player.script.impulse or _USUAL_KICK * sim.robot.mass
    player.step()  # The first step may compile, which would freeze an open window.
    with contextlib.closing(Window(sim.robot, sim.dt)) as window:
        while window.is_open:
            for key in window.key_presses():
                press(player, key, impulse)
            player.env.data.xfrc_applied[:] = window.shove
            player.step()
            window.write(_legend(player, impulse))
            for _ in range(round(_PAUSE / sim.dt) if player.has_ended else 1):
                window.show(sim.moment(0))
            if player.has_ended:
                player.restart()


def press(player: Player, key: int, impulse: float) -> None:
    if key in _NUDGES:
        free = (1, 0, 0) if player.sim.robot.is_planar else (1, 1, 1)
        state = player.env.state  # On footholds, its `command` varies around the user's.
        command = state.user_command if state.has_user_command else state.command
        player.env.set_command(np.round(command + np.multiply(free, _NUDGES[key]), 2))
    elif key == glfw.KEY_SPACE:
        player.env.set_command((0, 0, 0))
    elif key == glfw.KEY_ENTER:
        player.env.push(impulse, player.direction)
    elif key == glfw.KEY_BACKSPACE:
        player.restart()


def loop(robot: Robot, clip: Clip) -> None:
    """Show a clip again and again, until the window is closed."""
    moments = clip.moments + clip.moments[-1:] * round(_PAUSE / clip.period)
    with contextlib.closing(Window(robot, clip.period)) as window:
        while window.is_open:
            for moment in moments:
                window.show(moment)


def _legend(player: Player, impulse: float) -> dict[str, str]:
    forward, leftward, turn = player.sim.states["command"][0]
    sideways = {"Home, End": f"leftward {leftward:+.2f} m/s", "Left, Right": f"turn {turn:+.2f} rad/s"}
    return {
        "Up, Down": f"forward {forward:+.2f} m/s",
        **({} if player.sim.robot.is_planar else sideways),
        "Space": "stop",
        "Enter": f"push with {impulse:.0f} N s",
        "Ctrl + right drag": "shove",
        "Backspace": "start again",
    }
