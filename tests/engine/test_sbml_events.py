"""SBML's events, against the published results of the SBML Test Suite."""

import csv
import tarfile
from fractions import Fraction

import libsbml

import ssaref
from tests.support import outside


def cases():
    with tarfile.open(outside("sbml-events.tar.xz")) as archive:
        texts = {m.name: archive.extractfile(m).read().decode() for m in archive if m.isfile()}
    for folder in sorted(name.rpartition("/")[0] for name in texts if name.endswith("model.xml")):
        yield (
            folder,
            *(texts[f"{folder}/{x}"] for x in ("model.xml", "settings.txt", "results.csv")),
        )


def disagreements(text, settings, results):
    fields = dict(line.split(":") for line in settings.splitlines() if ":" in line)
    model, horizon = ssaref.loads(text), Fraction(fields["duration"].strip())
    document = libsbml.readSBMLFromString(text)
    sbml = document.getModel()
    stated = {each.getId(): each.getValue() for each in sbml.getListOfParameters()}
    stated |= {each.getId(): each.getSize() for each in sbml.getListOfCompartments()}
    path = ssaref.simulate(model, horizon, seed=1)
    header, *rows = csv.reader(results.strip().splitlines(), skipinitialspace=True)
    assert len(rows) == int(fields["steps"]) + 1
    for step, row in enumerate(rows):
        time = horizon * step / (len(rows) - 1)
        values = stated | dict(zip(model.names, path.state_at(time), strict=True))
        values |= path.variables_at(time)
        for name in filter(None, map(str.strip, fields["concentration"].split(","))):
            values[name] /= values[sbml.getSpecies(name).getCompartment()]
        for name, cell in zip(header[1:], row[1:], strict=True):
            allowed = float(fields["absolute"]) + float(fields["relative"]) * abs(float(cell))
            if not abs(values[name] - float(cell)) <= allowed:
                yield float(time), name, float(values[name]), cell


def test_each_case_matches_or_has_a_trigger_that_is_smooth_in_the_time():
    """[INT-1, INT-3, INT-4, INT-5, INT-8]"""
    matched, refused, wrong = [], [], {}
    for name, *texts in cases():
        try:
            if found := next(disagreements(*texts), None):
                wrong[name] = found
            matched.append(name)
        except ssaref.InputError as error:
            if "smoothly time-dependent triggers" not in str(error):
                wrong[name] = str(error)
            refused.append(name)
    assert wrong == {}
    assert len(matched) >= 35
    assert len(refused) < len(matched) / 10
