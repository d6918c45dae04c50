"""Files that are easy to import wrongly. Those in `cases` say in their first comment what is right."""

import json
import re
import shutil
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from ipgym.bodies.as_written.robot import robot_as_written
from ipgym.bodies.imported import assembly
from ipgym.bodies.imported.assembly import import_robot
from ipgym.bodies.imported.standing import standing_fault
from ipgym.cli import main
from ipgym.core.errors import InputError
from ipgym.core.paths import resolve_options
from ipgym.policies.run_folder import Run
from tests.robots import write_humanoid

CASES = Path(__file__).parent / "cases"
SIDES = ("left", "right")


def case(name):
    return import_robot(CASES / f"{name}.xml")


@pytest.fixture
def edited(tmp_path):
    """Writes a case with (old, new) pairs replaced. A pair with "SIDE" in it is for both legs."""

    def writing(*changes, name="biped_plain.xml"):
        text = (CASES / name).read_text()
        for old, new in changes:
            for side in SIDES if "SIDE" in old else [""]:
                assert old.replace("SIDE", side) in text
                text = text.replace(old.replace("SIDE", side), new.replace("SIDE", side))
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return writing


def both_sides(text):
    return "".join(text.replace("SIDE", side) for side in SIDES)


def on_the_ground(robot):
    data = robot.posed(robot.nominal_pose)
    data.qpos[2] = robot.trunk_height - 0.002
    mujoco.mj_forward(robot.model, data)
    return data


def assert_loops_closed(data):
    gaps = data.efc_pos[data.efc_type == mujoco.mjtConstraint.mjCNSTR_EQUALITY]
    assert len(gaps)
    np.testing.assert_allclose(gaps, 0, atol=1e-6)


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_each_case_has_the_mass_that_mujoco_compiles_and_holds_its_pose(path):
    robot, spec = import_robot(path), mujoco.MjSpec.from_file(str(path))
    spec.compiler.fusestatic = False
    assert robot.mass == pytest.approx(spec.compile().body_mass.sum(), rel=1e-5)
    assert standing_fault(robot) is None


@pytest.mark.parametrize("name", ["biped_origin_on_floor", "biped_six_joint_root"])
def test_however_the_root_is_written_the_findings_are_the_same(name):
    robot, plain = case(name), case("biped_plain")
    assert (robot.legs, robot.model.nq) == (plain.legs, plain.model.nq)
    for field in ("nominal_pose", "trunk_height", "com_height", "torque_limits", "kp"):
        np.testing.assert_allclose(getattr(robot, field), getattr(plain, field), atol=1e-9)


@pytest.mark.parametrize("frame", ['scale="0.5"', 'scale="0.5" scaling="geometry" massscale="0.3"'])
def test_a_scaled_frame_is_applied_once(edited, frame):
    path = edited(('scale="0.5"', frame), name="biped_scaled_frame.xml")
    robot, theirs = import_robot(path), mujoco.MjModel.from_xml_path(str(path))
    assert robot.model.body("left_shin").pos[2] == pytest.approx(-0.2)
    assert robot.mass == pytest.approx(theirs.body_mass.sum(), rel=1e-5)
    assert robot.torque_limits[0] == pytest.approx(
        theirs.actuator_ctrlrange[0, 1] * theirs.actuator_gainprm[0, 0]
    )


@pytest.mark.parametrize(
    ("name", "knee"), [("biped_damper_beside_motor", 150), ("biped_pid_before_motors", 200)]
)
def test_torque_limits_are_those_of_the_joints_own_motors(name, knee):
    assert case(name).torque_limits.tolist() == [150, 150, 150, knee, 150] * 2


@pytest.mark.parametrize(
    ("name", "changes", "condim", "friction"),
    [
        ("biped_floor_has_priority.xml", [], 3, [1, 1]),
        ("biped_contact_pairs.xml", [], 3, [0.8, 0.8]),
        (
            "biped_plain.xml",
            [('"plane"', '"plane" priority="2" condim="4" friction=".4 .03"')],
            4,
            [0.4, 0.4, 0.03],
        ),
        (
            "biped_plain.xml",
            [("<worldbody>", '<option fricmix="min"/><worldbody>'), ('"plane"', '"plane" friction=".3"')],
            3,
            [0.3, 0.3],
        ),
    ],
)
def test_the_feet_grip_the_ground_as_they_grip_the_files_floor(edited, name, changes, condim, friction):
    data = on_the_ground(import_robot(edited(*changes, name=name)))
    assert data.contact.dim.tolist() == [condim] * 8
    np.testing.assert_allclose(data.contact.friction[:, : condim - 1], [friction] * 8)


@pytest.mark.parametrize(
    "actuator",
    [
        '<general gainprm="40" biastype="affine" biasprm="0 0 -0.5" ctrlrange="-1 1" joint="SIDE_knee"/>',
        '<general gaintype="affine" gainprm="40 0 -0.1" ctrlrange="-1 1" joint="SIDE_knee"/>',
        '<motor ctrlrange="-40 40" joint="SIDE_knee"/><motor group="2" joint="SIDE_knee"/>',
    ],
)
def test_back_emf_or_a_disabled_motor_does_not_change_the_torque_limit(edited, actuator):
    disabled = ("<worldbody>", '<option actuatorgroupdisable="2"/><worldbody>')
    robot = import_robot(edited(('<motor joint="SIDE_knee" ctrlrange="-150 150"/>', actuator), disabled))
    assert robot.torque_limits[3] == 40


def test_contacts_within_a_gap_are_not_counted():
    assert on_the_ground(case("biped_contact_gap")).ncon == on_the_ground(case("biped_plain")).ncon == 8


def test_a_tendon_over_a_joint_with_a_ref_is_slack_as_written():
    robot = case("biped_ref_and_tendon")
    mujoco.mj_forward(robot.model, data := robot.posed(0.0))
    np.testing.assert_allclose(data.qfrc_spring, 0, atol=1e-12)
    np.testing.assert_allclose(robot.model.tendon_range[0], (-0.1, 2))


def test_a_bent_knee_keeps_the_tip_of_the_shank_under_the_hip():
    np.testing.assert_allclose(case("dog_knee_housing_first").nominal_pose, [0, -0.7, 1.4] * 4, atol=1e-3)


def test_the_meter_finds_the_feet_of_a_dog_that_stands_only_in_its_keyframe():
    assert (
        len(ipgym.BalanceMeter(mujoco.MjModel.from_xml_path(str(CASES / "dog_stands_only_in_key.xml"))).feet)
        == 4
    )


def test_a_shank_that_ends_near_the_ground_is_no_heel():
    assert [sole.body for sole in case("planar_shin_near_floor").soles] == ["left_foot", "right_foot"]


def test_a_description_can_name_its_keyframe(edited, tmp_path):
    keys = '<key name="home"/><key name="low" qpos="0 0 1 1 0 0 0  0 0 -.5 1 -.5  0 0 -.5 1 -.5"/>'
    path = edited(
        (
            "</mujoco>",
            f"<keyframe>{keys}</keyframe></mujoco>",
        )
    )
    (tmp_path / "a.toml").write_text(f'model = "{path.name}"\nkeyframe = "low"')
    main(["inspect", str(tmp_path / "a.toml"), "--out", str(tmp_path / "b.toml")])
    robot = import_robot(tmp_path / "b.toml")
    assert (robot.description["keyframe"], robot.nominal_pose[3]) == ("low", 1)
    with pytest.raises(InputError, match=r"keyframe of .*'lwo'.*low"):
        import_robot({"model": path, "keyframe": "lwo"})


class TestClosedLoops:
    # A rod from a crank on the thigh to the shank, with which they make a parallelogram.
    LINKAGE = """<body pos="0 0 -.2"><joint name="SIDE_crank"/><geom size=".01" pos="-.1 0 0" contype="0"/>
        <body name="SIDE_rod" pos="-.1 0 0"><joint type="ball" name="SIDE_rod"/>
        <geom type="capsule" size=".005" fromto="0 0 0 0 0 -.2" contype="0"/></body></body>"""

    def linked(self, edited, beside, driven, motors):
        body = f'<body name="SIDE_{beside}"'
        tie = both_sides(f'<connect body1="SIDE_rod" body2="SIDE_{beside}" anchor="0 0 -.2"/>')
        changes = [(body, self.LINKAGE + body), ("<actuator>", f"<equality>{tie}</equality><actuator>")]
        return edited(*changes, (f'<motor joint="SIDE_{driven}"', f'<motor joint="SIDE_{motors}"'))

    def test_a_passive_joint_starts_as_the_keyframe_has_it(self):
        robot = case("biped_passive_joint_in_key")
        data = on_the_ground(robot)
        assert data.joint("left_hock").qpos[0] == pytest.approx(-0.8)
        assert data.body("left_foot").xmat[8] == pytest.approx(1)
        assert robot.trunk_height == pytest.approx(0.833, abs=1e-3)

    def test_a_loop_stays_closed_when_the_importer_bends_the_knee(self, edited):
        robot = import_robot(self.linked(edited, "shin", "knee", "knee"))
        assert_loops_closed(data := on_the_ground(robot))
        assert data.joint("left_crank").qpos[0] == pytest.approx(0.25, abs=1e-5)

    def test_a_loop_that_ends_on_the_trunk_keeps_its_anchor(self, edited):
        tail = '<body name="tail" pos="-.2 0 1"><joint name="tail" type="ball"/><geom size=".02"/></body>'
        torso = '<geom type="box" size=".1 .12 .2"'
        tie = '<equality><connect body1="trunk" body2="tail" anchor="-.2 0 1.1"/></equality><actuator>'
        path = edited((torso, tail + torso), ("<actuator>", tie), name="biped_origin_on_floor.xml")
        robot = import_robot(path)
        assert_loops_closed(data := on_the_ground(robot))
        anchor = data.body(robot.model.eq_obj1id[0]).xpos + robot.model.eq_data[0, :3]
        np.testing.assert_allclose(anchor - data.body("tail").xpos, (0, 0, 0.1), atol=1e-9)

    def test_actions_move_the_cranks_of_a_parallel_ankle(self, edited):
        robot = import_robot(self.linked(edited, "foot", "ankle", "crank"))
        assert robot.joint_names[-2:] == ("left_crank", "right_crank")
        assert_loops_closed(on_the_ground(robot))

    def test_a_knee_on_a_linkage_is_refused_by_name(self, edited):
        with pytest.raises(
            InputError, match=r"the knee \w+_knee is driven by \w+_crank through an <equality>"
        ):
            import_robot(self.linked(edited, "shin", "knee", "crank"))

    @pytest.mark.parametrize(
        ("tie", "ratio"),
        [
            ('joint1="SIDE_pinion" joint2="SIDE_knee" polycoef="0 -3 0 0 0"', -3),
            ('joint1="SIDE_pinion" joint2="SIDE_knee" polycoef="0 100 0 0 0"', 100),
            ('joint1="SIDE_knee" joint2="SIDE_pinion" polycoef="0 .5 0 0 0"', 2),
        ],
    )
    def test_a_geared_knee_is_the_knee_and_has_the_motors_torque_through_the_gear(self, tmp_path, tie, ratio):
        text = (CASES / "biped_geared_knee.xml").read_text()
        text = re.sub(
            r"(?s)<equality>.*</equality>", f"<equality>{both_sides(f'<joint {tie}/>')}</equality>", text
        )
        (tmp_path / "geared.xml").write_text(text)
        robot = import_robot(tmp_path / "geared.xml")
        assert (robot.legs[0].knee, robot.torque_limits[3]) == ("left_knee", 150 * abs(ratio))
        assert robot.passive["left_pinion"] == pytest.approx([0.25 * ratio])
        with pytest.raises(InputError, match="left_knee, right_knee are driven through gears"):
            robot_as_written(tmp_path / "geared.xml")

    def test_two_motors_on_one_gear_add_up(self, edited):
        second = (
            '<body pos="0 0 -.2"><joint name="SIDE_second"/><geom size=".02"/></body><body name="SIDE_shin"'
        )
        tie = both_sides('<joint joint1="SIDE_second" joint2="SIDE_knee" polycoef="0 -2 0 0 0"/>')
        motors = both_sides('<motor joint="SIDE_second" ctrlrange="-10 10"/>')
        changes = [('<body name="SIDE_shin"', second), ("<equality>", f"<equality>{tie}")]
        robot = import_robot(
            edited(*changes, ("<actuator>", f"<actuator>{motors}"), name="biped_geared_knee.xml")
        )
        assert (robot.held, robot.torque_limits[3]) == ({}, 170)

    @pytest.mark.thorough
    def test_an_episode_begins_with_the_gears_in_mesh_and_an_action_turns_them(self):
        env = gym.make("IPBiped-v0", robot=CASES / "biped_geared_knee.xml").unwrapped
        env.reset(seed=0)
        pinion, knee = (env.data.joint(f"left_{name}").qpos for name in ("pinion", "knee"))
        assert pinion[0] == pytest.approx(0.25)
        for _ in range(10):
            env.step(0.3 * np.eye(12)[3])
        assert pinion[0] == pytest.approx(knee[0], abs=0.01)
        assert knee[0] > 0.4


class TestUrdf:
    def test_it_gets_a_free_base_and_motors_with_its_effort_limits(self):
        robot = import_robot(CASES / "biped.urdf")
        assert (robot.kind, robot.is_planar, robot.torque_limits.tolist()) == ("biped", False, [80] * 6)
        assert any("given a free joint" in change for change in robot.changes)

    @pytest.mark.parametrize(
        ("link", "kind"), [("world", "fixed"), ("world", "floating"), ("odom", "floating")]
    )
    def test_a_link_above_the_base_changes_nothing(self, edited, link, kind):
        above = f'<link name="{link}"/><joint name="root" type="{kind}"><parent link="{link}"/>'
        path = edited(("</robot>", above + '<child link="trunk"/></joint></robot>'), name="biped.urdf")
        robot, plain = import_robot(path), import_robot(CASES / "biped.urdf")
        assert (robot.mass, robot.com_height) == pytest.approx((plain.mass, plain.com_height))

    @pytest.mark.parametrize(
        ("urdf", "meshes"), [("legs/urdf", "legs"), ("renamed/urdf", "renamed"), ("a/b/c/d", "ros/legs")]
    )
    def test_a_packages_meshes_are_found(self, tmp_path, monkeypatch, urdf, meshes):
        monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "ros"))
        text = (CASES / "biped.urdf").read_text()
        text = text.replace('<sphere radius=".04"/>', '<mesh filename="package://legs/meshes/shoe.obj"/>')
        (tmp_path / urdf).mkdir(parents=True)
        (path := tmp_path / urdf / "biped.urdf").write_text(text)
        with pytest.raises(InputError, match=r"package://legs/meshes/shoe.obj.*ROS_PACKAGE_PATH"):
            import_robot(path)
        write_humanoid(tmp_path / meshes / "meshes")
        np.testing.assert_allclose(import_robot(path).soles[0].half_size, (0.1, 0.045), atol=1e-6)


class TestMenagerie:
    @pytest.fixture(autouse=True)
    def _cache(self, tmp_path, monkeypatch):
        """A filled cache of one robot. The archives' address is a missing folder, so nothing is fetched."""
        menagerie = pytest.importorskip("mujoco_menagerie")
        monkeypatch.delenv("MENAGERIE_ROOT", raising=False)
        monkeypatch.setenv("MENAGERIE_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("MENAGERIE_BASE_URL", (tmp_path / "missing").as_uri())
        (folder := menagerie.Cache().model_path(menagerie.get("unitree_g1"))).mkdir(parents=True)
        (folder / menagerie._cache.SENTINEL).touch()
        shutil.copy(CASES / "biped_plain.xml", folder / "scene.xml")
        shutil.copy(CASES / "biped_scaled_frame.xml", folder / "g1.xml")

    def test_a_robot_is_taken_from_the_cache_by_name(self, tmp_path):
        name = resolve_options(tmp_path, {"robot": "menagerie:unitree_g1"})["robot"]
        assert import_robot(name).mass == import_robot({"model": name}).mass == case("biped_plain").mass
        assert import_robot(f"{name}/g1").mass == case("biped_scaled_frame").mass

    @pytest.mark.parametrize(
        ("name", "message"),
        [("unitree_g2", "unitree_g1"), ("unitree_g1/none", "scene"), ("unitree_go1", "MENAGERIE_ROOT")],
    )
    def test_one_that_cannot_be_had_is_an_error_with_the_cause(self, name, message):
        with pytest.raises(InputError, match=message):
            import_robot(f"menagerie:{name}")


class TestTheComparison:
    @pytest.mark.parametrize(
        ("spoil", "message"),
        [
            (
                lambda spec: setattr(spec.body("left_shin"), "mass", 9),
                r"the mass of left_shin, from 2.078 to 9",
            ),
            (
                lambda spec: setattr(spec.body("left_foot"), "pos", (0, 0, -0.41)),
                "the place of the CoM of left_foot",
            ),
            (lambda spec: setattr(spec.body("left_foot"), "inertia", (1, 1, 1)), "the inertia of left_foot"),
            (lambda spec: setattr(spec.joint("left_knee"), "range", (0, 2)), "the limits of left_knee"),
            (lambda spec: spec.joint("left_hip").stiffness.fill(2), "the spring torque at left_hip"),
            (lambda spec: spec.joint("left_hip").damping.fill(2), "the damping torque at left_hip"),
            (
                lambda spec: setattr(spec.joint("left_hip"), "armature", 0),
                "the armature or the inertia at left_hip",
            ),
            (lambda spec: setattr(spec.geom("geom4"), "conaffinity", 3), "what the geom geom1 collides with"),
        ],
    )
    def test_an_unintended_difference_is_an_error(self, monkeypatch, spoil, message):
        fitted = assembly._fitted_spec

        def spoilt(description):
            spoil(spec := fitted(description))
            return spec

        monkeypatch.setattr(assembly, "_fitted_spec", spoilt)
        with pytest.raises(InputError, match=f"would change {message}"):
            case("biped_plain")

    @pytest.mark.parametrize(
        ("old", "new", "listed"),
        [
            (
                '<motor joint="left_hip"',
                '<motor joint="left_hip" delay="0.01" nsample="6"',
                "delay is left out at left_hip",
            ),
            (
                '<motor joint="left_hip"',
                '<general joint="left_hip" dyntype="filter"',
                "dynamics are left out at left_hip",
            ),
            ('"left_hip" ctrlrange="-150', '"left_hip" ctrlrange="-90', "both ways at left_hip"),
            ('"left_hip" ctrlrange="-150 150"', '"left_hip"', "not the file's hold at left_hip"),
            (
                "<freejoint/>",
                '<joint type="free" damping="1"/>',
                "root's joints lose their damping, armature",
            ),
            ("<worldbody>", '<option gravity="0 0 -3"/><worldbody>', r"gravity 0 0 -9.81 \(file: 0 0 -3\)"),
            (
                "<worldbody>",
                '<option><flag damper="disable"/></option><worldbody>',
                r"disableflags none \(file: damper\)",
            ),
            ('"plane"', '"plane" solref="0.04 1"', r"geom4, geom7 has solref 0.02 1 \(file: 0.03 1\)"),
            (
                "<actuator>",
                '<equality><weld name="rig" body1="trunk"/></equality><actuator>',
                "is left out: rig",
            ),
        ],
    )
    def test_an_intended_difference_is_listed(self, edited, old, new, listed):
        assert not re.search(listed, "\n".join(case("biped_plain").changes))
        assert re.search(listed, "\n".join(import_robot(edited((old, new))).changes))

    def test_inspect_lists_them_marks_the_gains_and_warns_of_a_weak_robot(self, edited, tmp_path, capsys):
        path = edited(('<motor joint="SIDE_knee" ctrlrange="-150 150"', '<position joint="SIDE_knee" kp="2"'))
        with pytest.warns(UserWarning, match=r"cannot hold its nominal pose.*_knee gives way most"):
            main(["inspect", str(path), "--out", str(tmp_path / "a.toml")])
        printed = capsys.readouterr()
        assert re.search(r"left_knee .* read +invented", printed.out)
        assert re.search(r"left_hip .* invented +read", printed.out)
        assert "- ipgym's ground replaces the scene" in printed.out

    @pytest.mark.thorough
    def test_a_run_records_them(self, tmp_path):
        path = write_humanoid(tmp_path)
        main(["train", "--robot", str(path), "--steps", "1", "--out", str(tmp_path / "run")])
        stored = json.loads((tmp_path / "run" / "run.json").read_text())["robot_changes"]
        assert tuple(stored) == Run.load(tmp_path / "run").robot_changes == import_robot(path).changes != ()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (
            [
                (
                    'type="box" size=".11 .05 .02" pos=".03 0 -.06"',
                    'type="cylinder" size=".1 .02" zaxis="0 1 0"',
                )
            ],
            "wheels are not supported",
        ),
        (
            [
                (
                    "<actuator>",
                    "<tendon>"
                    + both_sides('<fixed name="SIDE"><joint joint="SIDE_knee" coef="1"/></fixed>')
                    + "</tendon><actuator>",
                ),
                ('<motor joint="SIDE_knee"', '<motor tendon="SIDE"'),
            ],
            r"the knee left_knee .*tendon drives are not supported",
        ),
    ],
)
def test_a_robot_that_is_not_supported_is_refused_with_the_reason(edited, changes, reason):
    with pytest.raises(InputError, match=reason):
        import_robot(edited(*changes))
