"""Tests of outside data skip only on a machine that has none."""

import runpy
import shutil

import pytest

from tests.support import OUTSIDE, ROOT

Skipped, Failed = pytest.skip.Exception, pytest.fail.Exception


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    """What `outside` gives or raises, in a checkout whose parent is `tmp_path`."""
    for variable in ("SSAREF_SHARED", "SSAREF_DSMTS"):
        monkeypatch.delenv(variable, raising=False)
    tests = tmp_path / "checkout" / "tests"
    tests.mkdir(parents=True)
    copy = shutil.copy(ROOT / "tests" / "support.py", tests)

    def ask(name):
        try:
            return runpy.run_path(copy)["outside"](name)
        except (Skipped, Failed) as stop:
            return type(stop)

    return ask


@pytest.mark.parametrize("name", OUTSIDE)
def test_data_under_a_shared_folder_must_be_whole(outcome, tmp_path, name):
    assert outcome(name) is Skipped
    path = tmp_path / "shared" / name
    path.parent.mkdir()
    assert outcome(name) is Failed
    for file in [path / part for part in OUTSIDE[name][1]] or [path]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("data")
    assert outcome(name) == path
    file.write_text("")
    assert outcome(name) is Failed
    file.unlink()
    assert outcome(name) is Failed


def test_a_folder_that_is_named_must_exist(outcome, tmp_path, monkeypatch):
    monkeypatch.setenv("SSAREF_DSMTS", str(tmp_path / "misspelt"))
    assert (outcome("dsmts"), outcome("networks")) == (Failed, Skipped)
    monkeypatch.setenv("SSAREF_SHARED", str(tmp_path / "misspelt"))
    assert outcome("networks") is Failed
