"""Running a published model, and comparing it and its conversion with RoadRunner's ODE."""

import tarfile
from contextlib import suppress
from fractions import Fraction
from importlib import import_module

import numpy as np

import ssaref

EVENTS, HORIZON = 1000, 10**12
LIMIT_SCALE = 10**60  # So large that rounding and falling factorials change no digit of a double.
RATE_TOLERANCE = 1e-9  # Of the sum of the sizes of the terms in a rate of change.
PATH_SCALE = 10**9  # Times the scale that `convert` chooses.
END, POINTS, PATH_TOLERANCE = 10, 12, 1e-3  # The last is of each species' largest amount.


def import_everything():
    for module in ("roadrunner", "COPASI", "ssaref.simulation", "ssaref.conversion"):
        import_module(module)
    for module in ("readers.sbml_scheme", "writers.sbml_file", "writers.toml_file"):
        import_module(f"ssaref.conversion.{module}")


def published(archive):
    """Each model's name and text."""
    with tarfile.open(archive) as files:
        for member in files:
            if member.name.endswith(".xml"):
                name = member.name.rpartition("/")[2].removesuffix(".xml")
                yield name, files.extractfile(member).read().decode("utf-8-sig")


def converted(file, scale=None):
    """The conversion of a file, by way of SBML."""
    return ssaref.convert(file, file.with_name("converted.xml"), scale=scale)


def events_run(model):
    return len(ssaref.simulate(model, HORIZON, seed=1, budget=EVENTS).events)


def ode_answers(text, with_path=True):
    """RoadRunner's initial rate of change in each species' amount, and its path if it finds one."""
    import roadrunner

    roadrunner.Logger.disableLogging()
    try:
        ode = roadrunner.RoadRunner(text)
    except RuntimeError as error:
        return {"error": repr(str(error))[:200]}
    ruled = ode.getAssignmentRuleIds()
    names = [name for name in ode.model.getFloatingSpeciesIds() if name not in ruled]
    answers = {"rates": {name: ode[f"{name}'"] for name in names}}
    if not with_path:
        return answers
    least = min((abs(ode[name]) for name in names if ode[name]), default=0)
    least = least or max(map(abs, answers["rates"].values()), default=0) or 1
    with suppress(RuntimeError):
        ode.integrator.relative_tolerance, ode.integrator.maximum_num_steps = 1e-9, 20_000
        for name in names:
            ode.integrator.setIndividualTolerance(name, 1e-12 * least)
        columns = np.array(ode.simulate(0, END, POINTS, names)).T.tolist()
        answers["path"] = dict(zip(names, columns, strict=True))
    return answers


def _drifts(model, scale):
    """Each species' initial rate of change, and the sum of the sizes of its terms.

    They come after any interventions at time 0, as RoadRunner's do.
    """
    rates = next(step.rates for step in ssaref.trace(model, HORIZON, seed=1) if step.rates)
    net, gross = ([Fraction(0)] * len(model.names) for _ in range(2))
    for channel, rate in zip(model.channels, rates, strict=True):
        for index, amount in channel.change:
            net[index] += Fraction(rate * amount, scale)
            gross[index] += Fraction(rate * abs(amount), scale)
    return {name: (float(a), float(b)) for name, a, b in zip(model.names, net, gross, strict=True)}


def rates_verdict(model, scale, expected):
    if "error" in expected:
        return f"RoadRunner cannot load the model ({expected['error']})"
    ours, rates = _drifts(model, scale), expected["rates"]
    finite = {name: rate for name, rate in rates.items() if np.isfinite(rate)}
    for name, rate in finite.items():
        net, gross = ours.get(name, (0, 0))
        if abs(net - rate) > RATE_TOLERANCE * gross + 1e-40:
            return f"DISAGREE ({name} changes at {net}, and in RoadRunner at {rate})"
    return "agree" if finite == rates else "agree, where RoadRunner has a number"


def limit_verdict(file, expected):
    """This conversion goes by way of TOML."""
    limit = ssaref.convert(file, scale=LIMIT_SCALE)
    verdict = rates_verdict(limit.model, LIMIT_SCALE, expected)
    if any(change.kind == "boundary" for change in limit.changes):
        return verdict.replace("DISAGREE", "differ: a species that stands for nothing is fixed")
    if any("rounded from -" in change.text for change in limit.changes):
        return verdict.replace("DISAGREE", "differ: an amount just below 0 is taken as 0")
    if any(change.kind == "stopped" for change in limit.changes):
        return verdict.replace("DISAGREE", "differ: the ODE uses up a species that is at 0")
    return verdict


def path_verdict(file, conversion, expected):
    scale = conversion.scale * PATH_SCALE
    ours = ode_answers(converted(file, scale).text)
    if "error" in ours:
        return f"ROADRUNNER CANNOT LOAD THE CONVERSION ({ours['error']})"
    if "path" not in expected or not np.isfinite([*expected["path"].values()]).all():
        return "RoadRunner cannot solve the published model"
    true = {name: np.array(amounts) for name, amounts in expected["path"].items()}
    for change in conversion.changes:
        if change.kind == "boundary":
            del true[change.subject]
    floor = 1e-9 * max(abs(amounts).max() for amounts in true.values())
    if any(x.min() < -PATH_TOLERANCE * x.max() - floor for x in true.values()):
        return "the published ODE goes negative"
    if "path" not in ours:
        return "RoadRunner cannot solve the conversion"
    for name, amounts in true.items():
        error = abs(np.array(ours["path"][name]) / float(scale) - amounts).max()
        if not error <= PATH_TOLERANCE * abs(amounts).max() + floor:
            return f"DIFFER ({name} by {error:.3g}, in {abs(amounts).max():.3g})"
    return "agree"


def copasi_verdict(conversion):
    import COPASI

    data = COPASI.CRootContainer.addDatamodel()
    try:
        data.importSBMLFromString(conversion.text)
        model = data.getModel()
        reactions = model.getReactions().size()
        is_whole = reactions == len(conversion.model.channels) and model.compileIfNecessary()
    except Exception:  # Its bindings raise nothing more specific.
        is_whole = False
    finally:
        COPASI.CRootContainer.removeDatamodel(data)
    messages = COPASI.CCopasiMessage.getAllMessageText()
    return "loads" if is_whole else f"CANNOT LOAD ({messages!r:.300})"
