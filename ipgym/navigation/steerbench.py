"""Reading SteerBench's XML test cases. Their ground is the x-z plane, and z becomes y here."""

import dataclasses
import math
import re
from pathlib import Path
from xml.parsers import expat

import numpy as np

from ipgym.core.errors import InputError, check_count, check_names, check_number, error_context
from ipgym.core.files import read_text
from ipgym.navigation.ground import MAX_COORDINATE, check_boxes
from ipgym.navigation.scene import MAX_WALKERS, Place, PointSampler, Scene, Trip
from ipgym.navigation.walker import Walker

_ELEMENTS = ("header", "suggestedCameraView", "obstacle", "agent", "agentRegion")
_GOAL_RADIUS = 0.9  # metres
_DECLARATION = re.compile(r"<\?xml\s[^<>]*\?>")  # SteerSuite puts notices above it, which XML forbids.


@dataclasses.dataclass(slots=True)
class _Element:
    """An XML element that knows its line, so that an error can name it."""

    tag: str
    line: int
    text: str = ""
    children: list["_Element"] = dataclasses.field(default_factory=list)

    def __str__(self) -> str:
        return f"line {self.line}: <{self.tag}>"

    def all(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "_Element":
        found = self.all(tag)
        if len(found) != 1:
            raise InputError(f"{self} must hold one <{tag}>, and has {len(found)}")
        return found[0]

    def check_tags(self, *tags: str) -> None:
        """Raise `InputError` for any child that has none of these tags."""
        for child in self.children:
            with error_context(f"line {child.line}"):
                check_names("or unsupported element", [child.tag], tags)

    def number(self, tag: str, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE) -> float:
        """The number in the one child with this tag."""
        child = self.one(tag)
        try:
            value = float(child.text)
        except ValueError:
            raise InputError(f"{child} must be a number; got {child.text.strip()!r:.80}") from None
        return check_number(str(child), value, low, high)

    def box(self) -> list[float]:
        """Its bounds on the ground, as (xmin, ymin, xmax, ymax)."""
        sides = [self.number(tag) for tag in ("xmin", "zmin", "xmax", "zmax")]
        if sides[0] > sides[2] or sides[1] > sides[3]:
            raise InputError(f"{self} has a min above its max")
        return sides

    def vector(self) -> list[float] | None:
        """Its (x, y) on the ground, or None if it is to be drawn at random."""
        for flag in self.all("random"):
            word = flag.text.strip().lower()
            if word in ("true", "1"):
                return None
            if word not in ("false", "0"):
                raise InputError(f"{flag} must be true or false; got {flag.text.strip()!r:.80}")
        return [self.number("x"), self.number("z")]


def read_steerbench(path: Path, seed: int) -> Scene:
    """Read a test case. `seed` draws the starts, headings and goals that it leaves to chance."""
    text = read_text(path)
    with error_context(str(path)):
        root = _parse(text)
        if root.tag != "SteerBenchTestCase":
            raise InputError(f"{root} should be <SteerBenchTestCase>")
        root.check_tags(*_ELEMENTS)
        agents = root.all("agent") + root.all("agentRegion")  # The regions fill in around the single ones.
        check_count("the number of walkers", sum(map(_count, agents)), 1, MAX_WALKERS)
        rows = []
        for obstacle in root.all("obstacle"):
            rows.append(obstacle.box())
            with error_context(str(obstacle)):
                check_boxes("obstacles", rows[-1:])
        walls = check_boxes("obstacles", rows)
        sampler = PointSampler(walls, np.empty((0, 4)), Walker(), seed)
        trips = [trip for agent in agents for trip in _trips(agent, root, sampler)]
        return Scene(trips, walls, name=path.stem)


def _count(agent: _Element) -> int:
    """How many walkers an <agent> or an <agentRegion> stands for."""
    count = 1.0 if agent.tag == "agent" else agent.number("numAgents", 0, MAX_WALKERS)
    if not count.is_integer():
        raise InputError(f"{agent.one('numAgents')} must be a whole number; got {count}")
    return int(count)


def _place(point: _Element, root: _Element) -> Place:
    """A point or, if it is random, the world's bounds. Scenes that draw no point often have wrong bounds."""
    return point.vector() or root.one("header").one("worldBounds").box()


def _trips(agent: _Element, root: _Element, sampler: PointSampler) -> list[Trip]:
    """The trips of an <agent> or an <agentRegion>."""
    conditions, sequence = agent.one("initialConditions"), agent.one("goalSequence")
    is_single = agent.tag == "agent"
    start = _place(conditions.one("position"), root) if is_single else agent.one("regionBounds").box()
    direction = conditions.one("direction").vector()
    heading = "random" if direction is None else math.atan2(direction[1], direction[0])
    sequence.check_tags("seekStaticTarget")
    if not sequence.children:
        raise InputError(f"{sequence} holds no goal")
    goals = [_place(goal.one("targetLocation"), root) for goal in sequence.children]
    speed, count = sequence.children[0].number("desiredSpeed", 0.1, 3), _count(agent)
    with error_context(str(agent)):
        return sampler.group(count, start, goals, heading=heading, radius=_GOAL_RADIUS, speed=speed)


def _parse(text: str) -> _Element:
    """Parse XML into its root element. Entities can be declared only in a DOCTYPE, which is refused."""
    parser, opened = expat.ParserCreate(), [_Element("", 0)]

    def begin(tag: str, _: object) -> None:
        opened[-1].children.append(_Element(tag.rpartition(":")[2], parser.CurrentLineNumber))
        opened.append(opened[-1].children[-1])

    def characters(more: str) -> None:
        if not opened[-1].children:
            opened[-1].text += more

    def refuse(*_: object) -> None:
        raise InputError(f"line {parser.CurrentLineNumber}: remove the DOCTYPE; entities are not expanded")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = begin, lambda _: opened.pop()
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = characters, refuse
    try:
        parser.Parse(_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text), True)
    except expat.ExpatError as error:
        raise InputError(f"line {error.lineno}: not valid XML: {expat.ErrorString(error.code)}") from None
    return opened[0].children[0]
