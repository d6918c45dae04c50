"""`ipgym export`: a trained network as an ONNX file, with its description."""

import warnings
from pathlib import Path

from tyro.conf import Positional

from ipgym.core.errors import InputError
from ipgym.core.files import check_output_file


def main(
    policy: Positional[str],
    out: Path,
    env: str | None = None,
    normalize: Path | None = None,
    options: Path | None = None,
    allow_imports: bool = False,
    robot: Path | None = None,
) -> None:
    """Export a network as ONNX, with its observation normalization and action clipping built in.

    For a proprioceptive network it also writes a policy description, with the gains, the pose and the terms.

    Args:
        policy: A run folder, an SB3 .zip, pretrained, pretrained:joystick or pretrained:g1.
        out: The .onnx file to create. The description is beside it, as .toml.
        env: The env id, which selects the robot. A run folder knows its own.
        normalize: The VecNormalize file of an SB3 .zip, if it is not in the same folder.
        options: A TOML file of env options for a .zip: observations, history, control and control_hz.
        allow_imports: Let a run folder import the observation functions that it names. This runs their code.
        robot: The MJCF scene that the description is for, if not that of training. For a .zip, the robot
            that it was trained on.
    """
    from ipgym.cli.entries import make_entries
    from ipgym.envs.registration import make_batch
    from ipgym.envs.robot_simulation import RobotSimulation
    from ipgym.evaluation.entries import description_of
    from ipgym.evaluation.env_choice import env_for
    from ipgym.learning.deployment import NoDescriptionError, deployment_of
    from ipgym.learning.export import export_onnx
    from ipgym.policies.interface import Interface
    from ipgym.policies.source import DescriptionSource

    if out.suffix != ".onnx" or out.exists():
        raise InputError(f"--out must name a .onnx file that does not exist yet; got {out}")
    check_output_file(out)
    (entry,) = make_entries((policy,), normalize, options)
    if isinstance(entry.source, DescriptionSource):
        raise InputError(
            f"{policy} describes a network that is a file already: {entry.source.description.network}"
        )
    # A zip does not know its robot, and a description's own scene may be gone. Any other run keeps its own.
    knows_its_robot, description = bool(entry.source.training), description_of(entry)
    given = {"robot": robot} if robot and (description or not knows_its_robot) else {}
    env_id, env_options = env_for(entry, env, given, allow_imports)
    with warnings.catch_warnings():
        if description:  # Its notes are about running in the scene, which an export does not do.
            warnings.simplefilter("ignore", UserWarning)
        envs = make_batch(env_id, 1, **env_options)
    network, sim = entry.source.load(envs, entry.normalize), envs.unwrapped.simulation
    deployment, lack = None, None
    if isinstance(sim, RobotSimulation):
        try:
            deployment = deployment_of(sim, out, robot if knows_its_robot else None)
        except NoDescriptionError as error:
            lack = error
    export_onnx(network, Interface.of(envs), out, deployment)
    print(f"The network is {out}")
    if deployment:
        print(f"Its description is {out.with_suffix('.toml')}, for the scene {deployment.description.robot}")
    elif lack:
        print(f"It has no description: {lack}")
