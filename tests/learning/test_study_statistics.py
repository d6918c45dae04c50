import itertools

import numpy as np
import pytest
from scipy import stats

from benchmarks.study_calibration import DISTRIBUTIONS, any_false_positive, simulate
from ipgym import InputError
from ipgym.evaluation.results.results import estimate_dict
from ipgym.evaluation.statistics.estimates import Estimate
from ipgym.learning.studies import statistics, summary
from ipgym.learning.studies.study import read_comparisons, read_study

WITH, WITHOUT = [204, 209, 171, 169, 181], [108, 145, 139, 136, 146]


def over(bound):
    return Estimate(None, bound, None, found=False)


def under(bound):
    return Estimate(0.0, 0.0, bound, found=False)


def seeds(scores):
    return [score if isinstance(score, Estimate) else Estimate(score, None, None) for score in scores]


def outcomes(protocol="push-v1", **variants):
    def run(j50):
        score = {"j50": estimate_dict(j50), "warnings": [], "step_rate": 2, "trials": 9, "early_failures": 0}
        job = {"settings": {"env": "IPBiped-v0"}, "evaluation": {"protocol": protocol}}
        return {"job": job, "walks_after": 0, "curve": {"push": []}, "score": score}

    return {name: list(map(run, seeds(scores))) for name, scores in variants.items()}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WITH, WITHOUT),
        ([9, 8], [1, 1, 1, 1, 2]),
        ([1, 9], [2, 3, 5, 4.5]),
        ([3, 3, 5, 7], [3, 5, 5, 1]),
        ([8, 1, 7], [2, 3, 4, 5, 6, 9, 0.5]),
    ],
)
def test_the_intervals_and_the_test_are_scipys(first, second):
    mean = statistics.mean_over_seeds(seeds(second))
    low, high = stats.ttest_1samp(second, 0).confidence_interval()
    assert (mean.value, mean.low, mean.high) == pytest.approx((np.mean(second), max(low, 0), high))
    difference = statistics.difference_of_means(seeds(first), seeds(second))
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx(welch)
    exact = stats.mannwhitneyu(first, second, method=stats.PermutationMethod())
    test = statistics.rank_test(seeds(first), seeds(second))
    assert test == (pytest.approx(exact.pvalue), exact.statistic > len(first) * len(second) / 2)


def test_holms_correction_steps_down_and_keeps_the_order():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.6, 0.7]) == [1, 1]


def test_five_seeds_above_five_others_decide():
    table, differences = summary.tables(outcomes(plain=WITHOUT, terms=WITH))
    assert table.rows[1][4] == "186.8 (163.7 to 209.9)"
    assert differences.rows == [["terms", "plain", "+52.0 (+26.8 to +77.2)", "0.008", "0.008", "better"]]


def test_the_correction_is_over_the_listed_comparisons_even_those_not_run_yet():
    runs = outcomes(a=WITHOUT, b=WITH, c=[150, 151, 160, 170, 100])
    assert [row[:2] + row[4:5] for row in summary.tables(runs)[1].rows][:2] == [
        ["b", "a", "0.024"],
        ["c", "a", "0.151"],
    ]
    listed = summary.tables(runs, [("a", "b"), ("d", "a")])[1].rows
    assert listed == [
        ["a", "b", "-52.0 (-77.2 to -26.8)", "0.008", "0.016", "worse"],
        ["d", "a", "-", "-", "-", "not run"],
    ]
    assert len(summary.tables(runs, [])) == 1


def test_where_lower_is_harder_a_bound_below_every_score_is_better():
    runs = outcomes("slip-v1", a=[0.2, 0.3, 0.25, 0.22], b=[under(0.02)] * 4)
    table, differences = summary.tables(runs)
    assert table.rows[1][4:6] == ["not found (under 0.02)", ", ".join(["under 0.02"] * 4)]
    assert differences.rows[0][3:] == ["0.029", "0.029", "better"]


def test_a_bound_gives_a_one_sided_interval_and_still_has_a_rank():
    runs = outcomes(a=WITHOUT, b=[194, 197, over(178), 185, 190])
    table, differences = summary.tables(runs)
    low = stats.ttest_1samp([194, 197, 178, 185, 190], 0).confidence_interval().low
    assert table.rows[1][4:6] == [f"not found (over {low:.1f})", "194, 197, over 178, 185, 190"]
    assert differences.rows[0][2].startswith("not found (over +")
    assert differences.rows[0][3:] == ["0.008", "0.008", "better"]
    assert "b has only a bound for 1 of its 5 seeds" in summary.warnings_of(runs)[0]


def test_a_bound_is_tied_with_every_score_that_it_may_lie_on_either_side_of():
    """Gehan's statistic, over every split, by a plain loop."""
    ranges = [(5, np.inf), (9, 9), (7, 7), (0, np.inf), (6, 6), (0, 2), (1, 1), (3, 3)]

    def excess(chosen):
        pairs = itertools.product(chosen, set(range(8)) - set(chosen))
        return sum((ranges[i][0] > ranges[j][1]) - (ranges[j][0] > ranges[i][1]) for i, j in pairs)

    p = np.mean([abs(excess(split)) >= excess(range(4)) for split in itertools.combinations(range(8), 4)])
    test = statistics.rank_test(seeds([over(5), 9, 7, over(None)]), seeds([6, under(2), 1, 3]))
    assert test == (pytest.approx(p), True)


def test_one_seed_has_no_interval_and_too_few_seeds_are_said_to_be():
    runs = outcomes(a=[100], b=[200, 210], c=[300, 300])
    table, differences = summary.tables(runs)
    assert [row[4] for row in table.rows[:2]] == ["100.0 (no bounds)", "205.0 (141.5 to 268.5)"]
    assert differences.rows[0][2:] == ["+105.0 (no bounds)", "0.667", "1.000", "undecided"]
    assert summary.warnings_of(runs) == [
        "there are too few seeds for any scores to decide 3 of the 3 comparisons: "
        "that takes 5 seeds of each variant"
    ]
    assert summary.warnings_of(outcomes(a=WITHOUT, b=WITH)) == []


def test_the_statistics_are_calibrated():
    """With 500 studies, a share near 5% or 95% has a standard error of 1 point."""
    rng = np.random.default_rng(1)
    normal = simulate(DISTRIBUTIONS["normal"], 5, 500, rng)
    assert (normal.mean_coverage, normal.difference_coverage) == pytest.approx((0.95, 0.95), abs=0.03)
    assert normal.false_positives < 0.06
    assert normal.power > 0.6
    failing = simulate(DISTRIBUTIONS["one in ten fails"], 8, 500, rng)
    assert failing.false_positives < 0.08
    assert failing.power > 0.6 > failing.interval_power
    uncorrected, corrected = any_false_positive(8, 300, rng)
    assert corrected < 0.08 < uncorrected


def study_with(folder, line):
    path = folder / "study.toml"
    path.write_text(f"format_version = 1\nseeds = [0]\n{line}\n[variants.plain]\n[variants.terms]\n")
    return path


def test_a_study_may_list_its_comparisons(tmp_path):
    assert read_comparisons(study_with(tmp_path, "")) is None
    assert read_comparisons(study_with(tmp_path, 'comparisons = [["plain", "terms"]]')) == [
        ("plain", "terms")
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('comparisons = ["terms", "plain"]', "must list pairs"),
        ('comparisons = [["terms"]]', "must list pairs"),
        ('comparisons = [["terms", 1]]', "must list pairs"),
        ('comparisons = "all"', "must list pairs"),
        ('comparisons = [["term", "plain"]]', "did you mean 'terms'"),
        ('comparisons = [["terms", "terms"]]', "against itself"),
        ('comparisons = [["terms", "plain"], ["plain", "terms"]]', "twice"),
        ('comparisons = [["terms", "plain"]]\nevaluate = false', "need scores"),
    ],
)
def test_a_mistake_in_the_comparisons_is_named_before_anything_runs(tmp_path, line, cause):
    with pytest.raises(InputError, match=cause):
        read_study(study_with(tmp_path, line))
