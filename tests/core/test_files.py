import pytest
from hypothesis import given, strategies as st

from ipgym import InputError
from ipgym.core.files import atomic_path, check_format, escape_csv_cell, read_toml, unescape_csv_cell


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_toml_is_read_however_an_editor_saved_it(tmp_path, encoding, newline):
    path = tmp_path / "options.toml"
    path.write_bytes(f'# m/s²{newline}control = "torque"{newline}history = 2'.encode(encoding))
    assert read_toml(path) == {"control": "torque", "history": 2}


@pytest.mark.parametrize(
    ("content", "cause"), [(b"a = \n", "line 1"), (b"# \xb2", "not UTF-8"), (None, "cannot read")]
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "options.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        read_toml(path)
    assert str(path) in str(raised.value)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")

    def write_half():
        with atomic_path(path) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("content", "advice"), [({"format_version": 2}, "upgrade"), ({}, "not an ipgym file")]
)
def test_a_format_that_is_newer_or_missing_is_refused(tmp_path, content, advice):
    with pytest.raises(InputError, match=advice):
        check_format(tmp_path, content, newest=1)


@given(st.text("='+-@a ", max_size=4))
def test_a_cell_never_starts_a_formula_and_reads_back(text):
    assert not escape_csv_cell(text).startswith(("=", "+", "-", "@"))
    assert unescape_csv_cell(escape_csv_cell(text)) == text
