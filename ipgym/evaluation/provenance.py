"""What the results record of where a policy came from, and of what was changed or assumed to run it."""

import hashlib
from collections.abc import Iterator

from ipgym.bodies.robot import Robot
from ipgym.envs.description.format import PolicyDescription
from ipgym.evaluation.entries import Entry, description_of, trained_options
from ipgym.evaluation.results.summary import DescriptionRecord
from ipgym.policies.networks import network_files


def record_description(description: PolicyDescription) -> DescriptionRecord:
    """Where a description and its network are, and the checksum of each of the network's files."""
    files = network_files(description.network)
    return {
        "path": str(description.path),
        "network": str(description.network),
        "sha256": {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files},
    }


def notes_on(entry: Entry, robot: Robot, label_timestep: float) -> Iterator[str]:
    """What was added, assumed or changed for one entry, whose own robot this is."""
    if (scene := robot.scene) is None:
        if robot.description:
            yield "the robot was imported, so its actuators, contacts and solver may differ from its file's"
        return
    yield from scene.notes
    trained_scene = getattr(trained_options(entry).get("robot"), "scene", None)
    if entry.source.training and not description_of(entry) and not trained_scene:
        yield "it was not trained on the scene as written, whose solver and contacts may differ"
    if (step := robot.model.opt.timestep) != label_timestep:
        yield f"its physics step is {step:g} s, and not the {label_timestep:g} s of the label's digest"
    elif step != (written := scene.written.opt.timestep):
        yield f"the physics step is {step:g} s, and not the {written:g} s of {scene.path.name}"
