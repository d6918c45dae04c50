"""Policy sources: the kinds of thing that a user can give as a policy.

`resolve_policy` works out the kind once. Other code then asks the result for the robots that it can drive,
the env options that it needs and whether it takes a batch, and calls its `load`. To support a new kind of
policy, add a subclass of `PolicySource` and a case to `resolve_policy`.
"""

from ipgym.policies.source.base import PolicyLike, PolicySource, TrainingEnv, default_name
from ipgym.policies.source.files import DescriptionSource, FileSource, ParameterSource, RunSource, ZipSource
from ipgym.policies.source.resolve import (
    FactorySource,
    ModelSource,
    NamedSource,
    ObjectSource,
    UnknownSource,
    resolve_policy,
)

__all__ = [
    "DescriptionSource",
    "FactorySource",
    "FileSource",
    "ModelSource",
    "NamedSource",
    "ObjectSource",
    "ParameterSource",
    "PolicyLike",
    "PolicySource",
    "RunSource",
    "TrainingEnv",
    "UnknownSource",
    "ZipSource",
    "default_name",
    "resolve_policy",
]
