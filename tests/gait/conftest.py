import pytest

from benchmarks.made_up_walks import made_up_walk
from ipgym.gait import build_database, read_clip
from ipgym.gait.bvh import write_bvh


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Four seconds of a made-up walk, at 60 frames a second, with steps of 0.55 s."""
    path = tmp_path_factory.mktemp("clip") / "walk.bvh"
    write_bvh(path, made_up_walk())
    return path


@pytest.fixture(scope="session")
def motion(clip):
    return read_clip(clip)


@pytest.fixture(scope="session")
def database(people):
    return build_database(people)
