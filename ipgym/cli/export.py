"""`ipgym export`: a trained network as an ONNX file."""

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
) -> None:
    """Export a network as ONNX, with its observation normalization and action clipping built in.

    Args:
        policy: A run folder, an SB3 .zip, pretrained or pretrained:joystick.
        out: The .onnx file to create.
        env: The env id, which selects the robot. A run folder knows its own.
        normalize: The VecNormalize file of an SB3 .zip, if it is not in the same folder.
        options: A TOML file of env options for a .zip: observations, history, control and control_hz.
        allow_imports: Let a run folder import the observation functions that it names. This runs their code.
    """
    from ipgym.cli.entries import make_entries
    from ipgym.envs.registration import make_batch
    from ipgym.evaluation.env_choice import env_for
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
    env_id, env_options = env_for(entry, env, {}, allow_imports)
    envs = make_batch(env_id, 1, **env_options)
    export_onnx(entry.source.load(envs, entry.normalize), Interface.of(envs), out)
    print(f"The network is {out}")
