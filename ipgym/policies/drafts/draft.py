"""Drafting a description: reading each source, combining them, and marking what is missing."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, error_context
from ipgym.envs.description.format import FORMAT_VERSION, GAP
from ipgym.envs.description.reading import parse_description
from ipgym.envs.description.writing import content_text, relative_path
from ipgym.policies.drafts import fields
from ipgym.policies.drafts.conversion import GAIT_PHASE
from ipgym.policies.drafts.gaps import compare_widths, implied_gaps, required_gaps
from ipgym.policies.drafts.holosoma import read_holosoma
from ipgym.policies.drafts.isaac_lab import read_isaac_lab
from ipgym.policies.drafts.mjlab import read_mjlab
from ipgym.policies.drafts.network import NetworkFacts, read_network
from ipgym.policies.drafts.reading import Gap, SourceFields, combine
from ipgym.policies.drafts.scene import Scene
from ipgym.policies.drafts.unitree import read_unitree
from ipgym.policies.drafts.yaml_data import read_yaml


@dataclasses.dataclass(frozen=True)
class Draft:
    """A drafted description.

    Attributes:
        text: Its TOML, with the gaps' advice and the notes as comments.
        sources: For each source, a sentence that lists the keys which it gave.
        gaps: What to write in each gap, by its place, such as "control_hz" or "observations[2]".
        notes: What was assumed, and what the sources say that a description cannot.
        widths: Sentences that compare its observation and its joints with the network's widths.
    """

    text: str
    sources: list[str]
    gaps: dict[str, str]
    notes: list[str]
    widths: list[str]


def draft_description(network: Path | None, config: Path | None, robot: Path | None, out: Path) -> Draft:
    """Draft a description from a network's metadata, a config, or both. Nothing is written.

    Args:
        network: The ONNX or TorchScript file. With a config it may be missing, or None.
        config: Unitree's `deploy.yaml`, or Isaac Lab's IO descriptor.
        robot: The MJCF scene.
        out: The file that the draft is for. Its paths are relative to that.
    """
    facts = NetworkFacts()
    if network and config and not network.exists():
        facts = NetworkFacts(notes=(f"There is no file {network.name} yet, so only the config was read.",))
    elif network:
        facts = read_network(network)
    scene = Scene(robot) if robot else None
    readings = [_read_config(config, facts, scene)] if config else []
    with error_context(f"the metadata of {network}"):
        metadata = _read_metadata(facts, scene, readings[0].values if readings else {})
    notes = list(facts.notes)
    if metadata is None:
        notes += fields.unread("the network's metadata", facts.metadata, [])
    else:
        readings.append(metadata)
        notes += [] if config else metadata.assumptions

    whole = combine(*readings) if len(readings) == 2 else next(iter(readings), SourceFields("", ""))
    paths = {"network": network, "robot": robot}
    values = required_gaps(facts, scene) | whole.values
    values |= {key: relative_path(path, out.parent) for key, path in paths.items() if path}
    values |= implied_gaps(values, facts, scene)
    if scene:
        driven, observed = (values.get(key) for key in ("joints", "observed_joints"))
        scene.check_joints(*(names if isinstance(names, list) else [] for names in (driven, observed)))

    notes = list(dict.fromkeys(notes + whole.notes))
    widths, differ = compare_widths(values, facts)
    content, gaps = _mark_gaps(values)
    if not gaps:
        with error_context("the sources give a description that is not valid"):
            parse_description({"format_version": FORMAT_VERSION, **content}, out)
    sources = [_summary(reading) for reading in readings]
    title = "Drafted by `ipgym inspect` from "
    title += " and ".join(f"{one.source} ({one.format})" for one in readings) or "the network's widths alone"
    title += ". Fill in each gap as the comment above it says." if gaps else "."
    text = content_text(content, [title, *widths * differ, *notes], gaps)
    return Draft(text, sources, gaps, notes, widths)


def _read_config(path: Path, network: NetworkFacts, scene: Scene | None) -> SourceFields:
    content, skipped_tags = read_yaml(path)
    keys = content.keys() if isinstance(content, dict) else set()
    with error_context(str(path)):
        if keys & {"joint_ids_map", "step_dt"}:
            reading = read_unitree(path.name, content, scene, network.inputs)
        elif "articulations" in keys:
            reading = read_isaac_lab(path.name, content, scene)
        else:
            raise InputError(
                "this is neither Unitree's deploy.yaml, which has joint_ids_map, nor Isaac Lab's IO "
                "descriptor, which has articulations. Isaac Lab writes one with --export_io_descriptors"
            )
    if skipped_tags:
        tags = ", ".join(skipped_tags)
        reading.notes.append(f"{path.name} has values with tags, which were skipped and never run: {tags}.")
    return reading


def _read_metadata(
    network: NetworkFacts, scene: Scene | None, config: Mapping[str, Any]
) -> SourceFields | None:
    if "dof_names" in network.metadata:
        return read_holosoma(network.metadata, scene)
    if network.metadata.keys() >= {"joint_names", "joint_stiffness"}:
        return read_mjlab(network.metadata, network.output_width, scene, config)
    return None


def _summary(reading: SourceFields) -> str:
    keys = [key for key, value in reading.values.items() if value is not None and not isinstance(value, Gap)]
    return f"From {reading.source} ({reading.format}): {', '.join(keys)}."


def _mark_gaps(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The description's content with the marker in each gap, and the advice for each gap by its place."""
    gaps: dict[str, str] = {}

    def marked(value: Any, place: str) -> Any:
        if isinstance(value, dict):
            return {key: marked(item, place) for key, item in value.items() if item is not None}
        if isinstance(value, Gap):
            gaps[place] = f"{gaps.get(place, '')} {value.advice}".strip()
            return GAP
        return value

    content = {key: marked(value, key) for key, value in values.items() if value is not None}
    if isinstance(values["observations"], list):
        terms = [
            {"term": name} | {key: term.get(key) for key in ("index", "scale", "clip")} | changes
            for term in values["observations"]
            for name, changes in _parts(term)
        ]
        content["observations"] = [marked(term, f"observations[{i}]") for i, term in enumerate(terms)]
    return content, gaps


def _parts(term: Mapping[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    """A term's name, or the names of the sine and the cosine of a gait phase, each with its own settings."""
    if term["term"] != GAIT_PHASE:
        return [(term["term"], {})]
    parts = []
    for index, name in enumerate(("clock_sin", "clock_cos")):
        scale, clip = term["scale"], term["clip"]
        own = {"scale": scale[index]} if isinstance(scale, list) else {}
        own |= {"clip": [clip[index]]} if isinstance(clip, list) and isinstance(clip[0], list) else {}
        parts.append((name, own))
    return parts
