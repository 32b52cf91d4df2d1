"""Settings for every test."""

import pytest


@pytest.fixture(autouse=True)
def ample_time_to_explain(monkeypatch):
    """So that no finding depends on how busy the machine is."""
    from ssaref.conformance import scheduling

    monkeypatch.setattr(
        scheduling, "_EXPLAINING_SECONDS", dict.fromkeys(("quick", "standard", "deep"), 3600)
    )
