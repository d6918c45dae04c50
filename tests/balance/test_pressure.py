import os
from pathlib import Path

import numpy as np
import pytest

from ipgym.balance.pressure import cart_table_zmp, zero_moment_point

DATA = Path(os.environ.get("IPGYM_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
TRIAL = DATA / "forceplate" / "walk_com_cop.csv"


def test_on_level_ground_the_zmp_is_the_mean_of_the_contacts_by_their_load():
    random = np.random.default_rng(0)
    points = np.column_stack([random.normal(3, 0.2, (6, 2)), np.full(6, 0.4)])
    forces = random.uniform((-50, -50, 10), (50, 50, 300), (6, 3))
    zmp = zero_moment_point(forces.sum(axis=0), np.cross(points, forces).sum(axis=0), 0.4)
    np.testing.assert_allclose(zmp, np.average(points, axis=0, weights=forces[:, 2]))


@pytest.mark.skipif(not TRIAL.exists(), reason="the force-plate trial is outside data: set IPGYM_TEST_DATA")
def test_the_cart_table_zmp_follows_a_persons_measured_centre_of_pressure():
    trial = np.genfromtxt(TRIAL, delimiter=",", names=True)
    com, cop = (np.column_stack([trial[f"{name}_x"], trial[f"{name}_z"]]) for name in ("com", "cop"))
    period = 1 / 60  # The file's own times are rounded to milliseconds.
    acceleration = np.gradient(np.gradient(com, period, axis=0), period, axis=0)
    zmp = np.array([cart_table_zmp(*row, 1.045, 9.81) for row in zip(com, acceleration, strict=True)])
    span = (trial["t"] >= 0.2) & (trial["t"] <= 2.3)

    def centimetres_off(points):
        return 100 * np.sqrt(np.mean((points - cop)[span] ** 2, axis=0))

    np.testing.assert_allclose(centimetres_off(zmp), (3.6, 2.5), atol=0.05)
    np.testing.assert_allclose(centimetres_off(com), (10.3, 7.4), atol=0.05)
