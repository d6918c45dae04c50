import copy
import pickle
import threading

import numpy as np
import pytest

from ipgym.core.records import box, record
from ipgym.core.thread_pool import ThreadPool

PATIENCE = 60  # s for which a thread waits for the others, so that a failure is no hang


@pytest.fixture
def pool():
    pool = ThreadPool(3)
    yield pool
    pool.close()


def threads_of(pool, count):
    """The threads that run a job of `count` shares, each of which waits for all the others."""
    barrier, threads = threading.Barrier(count, timeout=PATIENCE), set()

    def job(env_mask):
        threads.add(threading.current_thread())
        barrier.wait()

    pool.run_masked(job, np.ones(count * 4, bool), 4)
    return threads


@pytest.mark.parametrize(("selected", "shares"), [(0, 1), (7, 1), (8, 2), (23, 3)])
def test_the_shares_of_a_mask_hold_each_of_its_envs_once(pool, selected, shares):
    env_mask, masks = np.random.default_rng(0).permutation(23) < selected, []
    pool.run_masked(masks.append, env_mask, 4)
    assert (len(masks), np.sum(masks, axis=0).tolist()) == (shares, env_mask.tolist())


def test_shares_run_at_once_on_threads_that_close_ends(pool):
    others = threads_of(pool, 3) - {threading.current_thread()}
    assert [thread.is_alive() for thread in others] == [True, True]
    pool.close()
    assert [thread.is_alive() for thread in others] == [False, False]
    masks = []
    pool.run_masked(masks.append, np.ones(12, bool), 4)
    assert len(masks) == 1


def test_the_threads_end_with_a_pool_that_was_never_closed():
    others = threads_of(ThreadPool(3), 3) - {threading.current_thread()}
    for thread in others:
        thread.join(PATIENCE)
    assert [thread.is_alive() for thread in others] == [False, False]


def test_a_small_batch_starts_no_thread(pool):
    before = set(threading.enumerate())
    assert threads_of(pool, 1) == {threading.current_thread()}
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("wrap", [box, lambda bare: bare])
def test_each_share_has_its_own_rows_and_scratch(pool, wrap):
    barrier = threading.Barrier(3, timeout=PATIENCE)

    def kernel(scratch, values, gains, out):
        scratch["first"] = values[0]
        barrier.wait()
        out[:] = scratch["offset"] + gains * values + 100 * scratch["first"]

    values, out = np.arange(7.0), np.zeros(7)
    pool.run_rows(kernel, [wrap(record(first=0.0, offset=0.5))], [values, np.array([2.0]), out], 2)
    np.testing.assert_array_equal(out, 0.5 + 2 * values + 100 * np.array([0, 0, 2, 2, 4, 4, 4]))


def test_an_error_on_another_thread_reaches_the_caller(pool):
    barrier, caller = threading.Barrier(2, timeout=PATIENCE), threading.current_thread()

    def job(env_mask):
        barrier.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        pool.run_masked(job, np.ones(2, bool), 1)


def test_a_pickle_has_threads_of_its_own_and_a_deep_copy_shares_them(pool):
    threads, twin = threads_of(pool, 3), pickle.loads(pickle.dumps(pool))
    assert threads_of(twin, 3) & threads == {threading.current_thread()}
    assert threads_of(copy.deepcopy(pool), 3) == threads
    twin.close()
