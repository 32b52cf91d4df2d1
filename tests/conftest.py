"""Settings for every test."""

import os

import pytest


def pytest_collection_modifyitems(config, items):
    if os.environ.get("SSAREF_REQUIRE_ALL") != "1":
        thorough = [item for item in items if item.get_closest_marker("thorough")]
        config.hook.pytest_deselected(items=thorough)
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]


@pytest.fixture(autouse=True)
def ample_time_to_explain(monkeypatch):
    """So that no finding depends on how busy the machine is."""
    from ssaref.conformance import scheduling

    monkeypatch.setattr(
        scheduling, "_EXPLAINING_SECONDS", dict.fromkeys(("quick", "standard", "deep"), 3600)
    )
