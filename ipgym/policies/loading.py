"""One way to get a policy from whatever names one."""

import os
from importlib import resources
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, unknown
from ipgym.core.imports import import_function
from ipgym.policies.interface import any_world_of, spaces_of, world_of
from ipgym.policies.parameters import read_parameters
from ipgym.policies.protocol import FunctionPolicy, Policy
from ipgym.policies.registry import NAMED, PRETRAINED, is_named, load_baseline, load_named
from ipgym.policies.run_folder import DESCRIPTION, MODEL, Run, load_run


def load_policy(source: Any, env: Any, *, normalize: Any = None) -> Policy:
    """A policy for this env, which may be single, vector or a Stable-Baselines3 `VecEnv`.

    `source` is one of:

    - a name: `"coros"`, `"simbicon"`, `"preview"`, `"raibert"`, `"pretrained"`, or `"hold"` for no action;
    - for a reduced model, `"capture"`, `"hopper"` or `"lqr"`;
    - a baseline with one of its gaits, as in `"simbicon:run"`;
    - a run folder from `ipgym train`, or a TOML file from `ipgym tune`;
    - a Stable-Baselines3 model, or its `.zip`, which runs code when it is loaded;
    - `"package.module:factory"` or `"file.py:factory"`, where `factory(env)` returns a policy;
    - an object with `predict`, or a function from an observation to an action.

    `normalize` is an SB3 model's `VecNormalize`, or its file. By default it is taken from the model's env or
    from beside the zip; False says that there is none. A policy that does not fit the env is refused.
    """
    any_world_of(env)
    if is_sb3_model(source):
        from ipgym.policies.sb3 import from_model  # torch takes a second to import

        return from_model(source, env, normalize)
    if isinstance(source, str | os.PathLike):
        return _load_text(source, env, normalize)
    if isinstance(source, type):
        raise InputError(f"give an instance of {source.__name__}, or name it as 'module:{source.__name__}'")
    if isinstance(source, Policy):
        return source
    if callable(source):
        return FunctionPolicy(source, spaces_of(env)[0].shape)
    raise InputError(f"a policy is a name, a path, a function or an object with predict(); got {source!r}")


def is_sb3_model(source: Any) -> bool:
    return hasattr(type(source), "get_vec_normalize_env")


def path_of(source: Any) -> Path | None:
    """The file or folder that `source` names, if any. A built-in name wins over a folder of that name."""
    if not isinstance(source, str | os.PathLike) or is_named(source) or source == "":
        return None
    path = Path(source).expanduser()
    candidates = (path, Path(f"{path}.zip"))
    return next((candidate for candidate in candidates if os.path.exists(candidate)), None)  # noqa: PTH110


def run_of(source: Any) -> Path | None:
    """The run folder that `source` names, itself or by its model's zip."""
    path = path_of(source)
    if path and path.name == MODEL and path.with_name(DESCRIPTION).is_file():
        return path.parent
    return path if path and path.is_dir() else None


def describes_itself(source: Any) -> bool:
    """Whether `source` is one of ipgym's own kinds, which know the env that they need."""
    if path := path_of(source):
        return path.is_dir() or path.suffix.lower() == ".toml"
    return is_named(source)


def _load_text(source: str | os.PathLike[str], env: Any, normalize: Any) -> Policy:
    if path := path_of(source):
        return _load_path(path, env, normalize)
    text = os.fspath(source)
    if text == PRETRAINED:
        return load_run(_pretrained_folder(env), env, PRETRAINED)
    if is_named(text):
        return load_named(text, env)
    if ":" in text:
        made = import_function(text)(env)
        if made is None or isinstance(made, str):
            raise InputError(f"the factory {text} must return a policy; it returned {made!r}")
        return load_policy(made, env, normalize=normalize)
    if os.sep in text or text.endswith((".zip", ".toml")):
        raise InputError(f"there is no run folder or file {text}")
    raise unknown("policy", text, [*NAMED, "a run folder", "a .zip or .toml file", "module:factory"])


def _pretrained_folder(env: Any) -> Path:
    kind = world_of(env).robot.kind
    if not (folder := Path(str(resources.files("ipgym.baselines"))) / PRETRAINED / kind).is_dir():
        raise InputError(f"there is no {PRETRAINED} policy for the {kind}: try coros")
    return folder


def _load_path(path: Path, env: Any, normalize: Any) -> Policy:
    if path.is_dir():
        return load_run(path, env)
    if path.suffix.lower() == ".toml":
        file = read_parameters(path)
        file.require_body(world_of(env).robot.kind, path)
        return load_baseline(file.baseline, env, file.values)
    if path.suffix.lower() == ".zip":
        from ipgym.policies.sb3 import from_zip

        if not (folder := run_of(path)):
            return from_zip(path, env, normalize)
        run = Run.load(folder)
        run.interface.require(env, str(path))
        return run.policy(from_zip(path, env, normalize), env)
    raise InputError(f"{path} is not a policy: give a run folder, an SB3 .zip or a baseline's .toml")
