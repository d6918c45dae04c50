"""MJCF files as users write them: real robots from installed packages, and a humanoid that tests vary."""

import os

import pytest

from benchmarks.outside_models import MENAGERIE, dm_control_model, gymnasium_model, menagerie

_MESH = """\
v -0.07 -0.045 0\nv 0.13 -0.045 0\nv 0.13 0.045 0\nv -0.07 0.045 0
v -0.05 -0.04 0.04\nv 0.05 -0.04 0.04\nv 0.05 0.04 0.04\nv -0.05 0.04 0.04
f 1 3 2\nf 1 4 3\nf 5 6 7\nf 5 7 8\nf 1 2 6\nf 1 6 5\nf 2 3 7\nf 2 7 6\nf 3 4 8\nf 3 8 7\nf 4 1 5\nf 4 5 8
"""
FEET = {
    "box": '<geom type="box" pos="0.03 0 -0.04" size="0.1 0.045 0.02" mass="0.8"/>',
    "mesh": '<geom type="mesh" mesh="shoe" pos="0 0 -0.06" mass="0.8"/>',
    "capsules": "".join(
        f'<geom fromto="-0.07 {y} -0.05 0.13 {y} -0.05" size="0.01" mass="0.4"/>' for y in (-0.04, 0.04)
    ),
}
ACTUATORS = {
    "motor": '<motor joint="{}" gear="{}" ctrlrange="-1 1"/>',
    "position": '<position joint="{0}" kp="400" kv="15" forcerange="-{1} {1}"/>',
    "limited joint": '<position joint="{}" kp="400" kv="15"/>',
}
TORQUES = {"pitch": 150, "roll": 120, "yaw": 60, "knee": 160, "ankle": 90, "sway": 40, "shoulder": 30}


def real_robot(name):
    """The file of a Menagerie robot ("go1"), of "dm_control/NAME", or of one of Gymnasium's models.

    If its package is not installed the test is skipped or, when IPGYM_REQUIRE_ASSETS is set, fails.
    """
    if name in MENAGERIE:
        path, package = menagerie(name), MENAGERIE[name][0]
    elif name.startswith("dm_control/"):
        path, package = dm_control_model(name.removeprefix("dm_control/")), "dm_control"
    else:
        return gymnasium_model(name)
    stop = pytest.fail if os.environ.get("IPGYM_REQUIRE_ASSETS") else pytest.skip
    return path or stop(f"{name} is not installed: pip install --no-deps {package}")


def write_humanoid(
    folder, foot="box", actuator="motor", sign=1, turn=0, scene=False, keyframe=False, hip="pitch roll yaw"
):
    """42.6 kg with arms and its right leg first, in an included file. `sign` flips the axes of that leg."""
    folder.mkdir(parents=True, exist_ok=True)
    limbs, drives = "", ""
    for side, y, flip in (("right", -1, sign), ("left", 1, 1)):

        def joint(name, axis, low, high, side=side, flip=flip):
            limit = f'actuatorfrcrange="-{TORQUES[name]} {TORQUES[name]}"' * (actuator == "limited joint")
            axis = " ".join(str(flip * (letter == axis)) for letter in "xyz")
            low, high = sorted((flip * low, flip * high))
            return f'<joint name="{side} {name}" axis="{axis}" range="{low} {high}" {limit}/>'

        axes = {"pitch": ("y", -2, 0.8), "roll": ("x", -0.7, 0.7), "yaw": ("z", -0.8, 0.8)}
        limbs += f"""
        <body pos="0 {0.08 * y} -0.1">{"".join(joint(name, *axes[name]) for name in hip.split())}
          <geom fromto="0 0 -0.05 0 0 -0.33" size="0.045" mass="4"/>
          <body pos="0 0 -0.36">{joint("knee", "y", 0, 2.5)}
            <geom fromto="0 0 0 0 0 -0.28" size="0.035" mass="2"/>
            <body name="{side} foot" pos="0 0 -0.34">
              {joint("ankle", "y", -0.8, 0.8)}{joint("sway", "x", -0.5, 0.5)}{FEET[foot]}
            </body>
          </body>
        </body>
        <body pos="0 {0.22 * y} 0.35">{joint("shoulder", "y", -2, 2)}
          <geom fromto="0 0 0 0 0 -0.4" size="0.03" mass="2"/>
        </body>"""
        names = [name for name in TORQUES if name in hip or name not in axes]
        drives += "".join(ACTUATORS[actuator].format(f"{side} {name}", TORQUES[name]) for name in names[::-1])

    (folder / "shoe.obj").write_text(_MESH)
    (folder / "body.xml").write_text(f"""
    <mujoco>
      <compiler angle="radian"/>
      <default><geom type="capsule"/><joint armature="0.03"/></default>
      <asset><mesh file="shoe.obj"/></asset>
      <worldbody>
        <body name="pelvis" pos="1 2 0.9" euler="0 0 {turn}">
          <freejoint/><geom fromto="0 0 0.08 0 0 0.35" size="0.11" mass="25"/>{limbs}
        </body>
      </worldbody>
      <actuator>{drives}</actuator>
    </mujoco>""")
    things = """<worldbody><geom type="plane" size="0 0 1" friction="1.1"/>
        <body pos="3 0 0.1"><freejoint/><geom type="sphere" size="0.1" mass="99"/></body></worldbody>"""
    limb = "-0.2 0 0 0.4 -0.2 0 0.5"
    pose = f'<keyframe><key name="stand" qpos="0 0 0.85 1 0 0 0 {limb} {limb}"/></keyframe>'
    (folder / "scene.xml").write_text(
        f'<mujoco><include file="body.xml"/>{things * scene}{pose * keyframe}</mujoco>'
    )
    return folder / "scene.xml"
