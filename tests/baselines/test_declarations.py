import numpy as np

from ipgym.baselines.common.declarations import struct


def test_a_struct_is_aligned_and_has_its_own_fields_before_those_of_its_base():
    base = struct(is_up=np.bool_, velocity=(float, 2))
    expected = np.dtype([("base", np.int64), ("is_up", np.bool_), ("velocity", float, 2)], align=True)
    assert struct(base, base=np.int64) == expected
    assert base.fields["velocity"][1] == 8
