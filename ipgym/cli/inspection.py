"""`ipgym inspect`: what the importer finds in a robot's file."""

from pathlib import Path
from typing import TYPE_CHECKING

from tyro.conf import Positional

from ipgym.core.errors import InputError
from ipgym.core.files import make_folder, read_text, write_text

if TYPE_CHECKING:
    from ipgym.bodies.robot import Robot


def main(file: Positional[Path], out: Path | None = None, feet: tuple[str, ...] = ()) -> None:
    """Show the legs, feet and PD gains found in a robot's file, and save them as a description for --robot.

    Args:
        file: An MJCF file, or a .toml description to check and complete.
        out: The .toml file to create. By default, one named after the MJCF file, in the working folder.
        feet: The names of the feet, as geoms or bodies, if they are not detected correctly.
    """
    from ipgym.bodies.imported.assembly import import_robot
    from ipgym.bodies.imported.description import description_text, read_description

    if out and out.suffix.lower() != ".toml":
        raise InputError(f"--out must name a .toml file; got {out}")
    overrides = {"legs": [{"foot": foot} for foot in feet]} if feet else {}
    robot = import_robot(read_description(file) | overrides)
    _print_robot(robot)
    if out is None and file.suffix.lower() == ".toml":
        print("\nTo save this as a whole description, give --out")
        return
    out = out or Path(f"{file.stem}.toml")
    text = description_text(robot.description or {}, out.parent)
    if out.exists() and read_text(out) != text:
        raise InputError(f"{out} exists and says something else, so it was kept: give another --out")
    make_folder(out.parent)
    write_text(out, text)
    print(f"\nThe description is {out}")


def _print_robot(robot: "Robot") -> None:
    """Print an imported robot's size, and tables of its legs and its actuators."""
    from ipgym.bodies.builtin import KINDS
    from ipgym.evaluation.results.tables import Table

    description = robot.description or {}
    legs = []
    for leg, sole in zip(robot.legs, robot.soles, strict=True):
        length, width = sole.half_size
        shape = f"{2 * length:.3g} by {2 * width:.3g} m" if length or width else "a point"
        hip, ankle = ", ".join(leg.hip), ", ".join(leg.ankle) or "-"
        legs.append([leg.foot, hip, leg.knee, ankle, f"{shape}, friction {sole.friction:g}"])
    keys = ("nominal", "kp", "kv", "torque_limit")
    actuators = [
        [name, use, *(f"{servo[key]:.4g}" for key in keys)]
        for table, use in (("joints", "action"), ("held", "held"))
        for name, servo in description[table].items()
    ]
    print(
        f"A {robot.kind} for {KINDS[robot.kind]}, of {robot.size}\n"
        f"The trunk is {robot.trunk}, and faces {description['heading']:g} degrees from x. "
        f"In the nominal pose the hips are {robot.trunk_height:.3f} m high.\n"
        f"The physics step is {1000 * description['timestep']:g} ms.\n"
    )
    print(Table("legs", ["foot", "hip", "knee", "ankle", "sole"], legs).text(), end="\n\n")
    print(Table("actuators", ["actuator", "", "nominal, rad", "kp", "kv", "limit, N m"], actuators).text())
