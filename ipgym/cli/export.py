"""`ipgym export`"""

from pathlib import Path

import tyro

from ipgym.cli.evaluate import make_entries
from ipgym.core.errors import InputError


def main(
    policy: tyro.conf.Positional[str],
    out: Path,
    env: str | None = None,
    normalize: Path | None = None,
    options: Path | None = None,
    allow_imports: bool = False,
) -> None:
    """Write a network as ONNX, with its normalisation and its clipping inside.

    Args:
        policy: A run folder, an SB3 .zip, or pretrained.
        out: The new .onnx file.
        env: The env id, which gives the body. A run knows its own.
        normalize: The VecNormalize file of a .zip, if it is not beside it.
        options: A TOML file of the observations, history, control and control_hz of a .zip.
        allow_imports: Let a run folder import the observation functions that it names.
    """
    from ipgym.envs.registration import make_batch
    from ipgym.evaluation.env_choice import env_for
    from ipgym.learning.export import export_onnx
    from ipgym.policies.interface import Interface
    from ipgym.policies.loading import load_policy

    if out.suffix != ".onnx" or out.exists():
        raise InputError(f"--out must name a .onnx file that does not exist yet; got {out}")
    (entry,) = make_entries((policy,), normalize, options)
    env_id, env_options = env_for(entry, env, {}, allow_imports)
    envs = make_batch(env_id, 1, **env_options)
    export_onnx(load_policy(entry.source, envs, normalize=entry.normalize), Interface.of(envs), out)
    print(f"The network is {out}")
