"""`ipgym inspect`"""

from pathlib import Path
from typing import Any

from tyro.conf import Positional

from ipgym.core.errors import InputError
from ipgym.core.files import make_folder, read_text, write_text


def main(file: Positional[Path], out: Path | None = None, feet: tuple[str, ...] = ()) -> None:
    """Show what ipgym finds in a robot's file, and write it as a description that --robot takes.

    Args:
        file: An MJCF file, or a description to check and complete.
        out: The new .toml file. If not given, one named after an MJCF file, in the working folder.
        feet: The names of the feet, as geoms or bodies, if they are not found or found wrongly.
    """
    from ipgym.bodies.imported.assembly import import_robot
    from ipgym.bodies.imported.description import description_text, read_description

    if out and out.suffix.lower() != ".toml":
        raise InputError(f"--out must name a .toml file; got {out}")
    robot = import_robot(
        read_description(file) | ({"legs": [{"foot": foot} for foot in feet]} if feet else {})
    )
    print(_findings(robot))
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


def _findings(robot: Any) -> str:
    from ipgym.bodies.builtin import KINDS
    from ipgym.evaluation.results.tables import Table

    description = robot.description
    legs = [
        [leg.foot, ", ".join(leg.hip), leg.knee, ", ".join(leg.ankle) or "-", _sole_in_words(sole)]
        for leg, sole in zip(robot.legs, robot.soles, strict=True)
    ]
    keys = ("nominal", "kp", "kv", "torque_limit")
    joints = [
        [name, use, *(f"{servo[key]:.4g}" for key in keys)]
        for table, use in (("joints", "action"), ("held", "held"))
        for name, servo in description[table].items()
    ]
    lines = [
        f"A {robot.kind} for {KINDS[robot.kind]}, of {robot.size}",
        f"The trunk is {robot.trunk}, and faces {description['heading']:g} degrees from x. "
        f"In the nominal pose the hips are {robot.trunk_height:.3f} m high.",
        f"The physics step is {1000 * description['timestep']:g} ms.",
        "",
        Table("legs", ["foot", "hip", "knee", "ankle", "sole"], legs).text(),
        "",
        Table("actuators", ["actuator", "", "nominal, rad", "kp", "kv", "limit, N m"], joints).text(),
    ]
    return "\n".join(lines)


def _sole_in_words(sole: Any) -> str:
    length, width = sole.half_size
    shape = f"{2 * length:.3g} by {2 * width:.3g} m" if length or width else "a point"
    return f"{shape}, friction {sole.friction:g}"
