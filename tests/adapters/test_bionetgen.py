"""The faults of BioNetGen's two simulators: the kit finds each, and it shows without the kit."""

import subprocess

import pytest

import ssaref
from ssaref.adapters.bionetgen_programs import bionetgen_file
from tests.adapters.talking import adapter
from tests.conformance.simulators import outcomes
from tests.support import no_shrinking

SOUND = ["low-orders", "division", "twin-channels"]
FAULTY = {
    "bionetgen": ["large-rates", "huge-rates", "hugest-rates", "stiff-pair"],
    "nfsim": ["pair-on-fine-grid", "tiny-rates", "stiff-pair"],
}
DECAYS = """
begin seed species
  A() 1
  B() 1
end seed species
begin observables
  Molecules left B()
end observables
begin reaction rules
  A() -> 0 {first}
  B() -> 0 {second}
end reaction rules
generate_network()
simulate({{method=>"{method}", t_end=>{horizon}, n_steps=>{steps}, seed=>1}})
"""


@pytest.mark.parametrize("name", FAULTY)
def test_the_kit_finds_the_faults(name):
    adapter(name)
    with no_shrinking():
        report = ssaref.check(name, effort="quick", cases=[*SOUND, *FAULTY[name]])
    expected = dict.fromkeys(SOUND, "passed") | dict.fromkeys(FAULTY[name], "failed")
    assert outcomes(report) == {f"samples/{case}": end for case, end in expected.items()}
    assert all(finding.script for finding in report.findings)


@pytest.mark.parametrize(
    ("method", "first", "second", "horizon", "steps", "counts"),
    [
        # B outlives 100 of its mean lifetimes with probability e^−100.
        ("ssa", 1e3, 1, 100, 1, [1, 0]),
        ("ssa", 1e17, 1, 100, 1, [1, 1]),
        ("nf", 1e3, 1, 100, 1, [1, 0]),
        ("nf", 1e17, 1, 100, 1, [1, 1]),
        ("nf", 0, 1e-8, 1e10, 1, [1, 0]),
        ("nf", 0, 1e-9, 1e11, 1, [1, 1]),
        # There should be two rows.
        ("ssa", 1, 1, 1e-6, 1, [1, 1]),
        ("ssa", 1, 1, 1e-8, 1, [1]),
        # B decays in time with probability 4e-8. Twenty steps of 0.002 add up to more than 0.04.
        ("nf", 0, 1e-6, 0.04, 2, [1, 1, 1]),
        ("nf", 0, 1e-6, 0.04, 20, [1] * 20 + [0]),
    ],
)
def test_each_fault_shows_in_bionetgen_alone(
    tmp_path, method, first, second, horizon, steps, counts
):
    adapter("nfsim")
    settings = {"method": method, "horizon": horizon, "steps": steps}
    (tmp_path / "m.bngl").write_text(DECAYS.format(first=first, second=second, **settings))
    line = ["perl", bionetgen_file("BNG2.pl"), "m.bngl"]
    subprocess.run(line, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    rows = (tmp_path / "m.gdat").read_text().splitlines()[1:]
    assert [float(row.split()[1]) for row in rows] == counts


@pytest.mark.parametrize("name", FAULTY)
def test_a_model_whose_count_may_go_below_zero_is_declined(name):
    adapter(name)
    walk = ssaref.loads(
        '[species]\nX = 0\n[bounds]\nX = [-inf, inf]\n[[channels]]\nreaction = "X ->"\n'
        'propensity = "2"\n'
    )
    report = ssaref.check(name, model=walk, horizon=1, effort="quick", cases="samples/whole")
    assert outcomes(report) == {"samples/whole": "unsupported"}
