"""NFsim, on the XML that BNG2.pl makes of a BNGL model. It starts once for each run."""

import re
from fractions import Fraction
from math import comb, prod
from pathlib import Path
from tempfile import TemporaryDirectory

from ssaref.adapters.bionetgen_programs import bionetgen_file, called, taken_counts
from ssaref.adapters.driver import Answer, drive
from ssaref.adapters.parallel import in_parallel, run_seed
from ssaref.core.errors import LimitError
from ssaref.core.model import Amounts, Model
from ssaref.formats.models.net_writer import bionetgen_formula, net_sides, require_no_negative_count
from ssaref.formats.models.toml_writer import without_choose

# NFsim keeps every molecule, and BNG2.pl tries every order of those in a rule.
MOST_MOLECULES, MOST_IN_A_RULE = 10**6, 6


def samples(bngl: str, times: list[float], runs: int, seed: int) -> Answer:
    program = bionetgen_file("bin/NFsim")

    def run(number: int) -> list[list[float]]:
        table, grid = f"{number}.gdat", ("-sim", times[-1], "-oSteps", len(times) - 1)
        # Without -gml, a run stops at 200,000 molecules of one type.
        options = "-seed", run_seed(seed, number), "-gml", 2**31 - 1, "-o", table
        called(program, "-xml", "model.xml", *grid, *options, folder=folder)
        return taken_counts(Path(folder, table))

    with TemporaryDirectory() as folder:
        Path(folder, "model.bngl").write_text(bngl)
        called("perl", bionetgen_file("BNG2.pl"), "--xml", "model.bngl", folder=folder)
        return {"samples": in_parallel(run, range(runs))}


def bngl_text(model: Model) -> str:
    """Each species is a molecule without sites. Raises LimitError if the model has no such form."""
    require_no_negative_count(model)
    if sum(model.initial) > MOST_MOLECULES:
        raise LimitError(f"NFsim would have to keep more than {MOST_MOLECULES:,} molecules")
    counts = [f"S{number + 1}" for number in range(len(model.species))]
    molecules = [f"M{number + 1}()" for number in range(len(model.species))]

    def side(amounts: Amounts) -> str:
        if sum(amount for _, amount in amounts) > MOST_IN_A_RULE:
            raise LimitError(f"a rule would have more than {MOST_IN_A_RULE} molecules on a side")
        return " + ".join(molecules[i] for i, amount in amounts for _ in range(amount)) or "0"

    parameters, functions, rules = [], [], []
    for number, channel in enumerate(model.channels, start=1):
        reactants, products, rate = channel.reactants, channel.products, f"k{number}"
        if channel.constant is None:
            reactants, products = net_sides(channel)
            if any(amount > 1 for _, amount in reactants):
                # NFsim drops an event that picks one molecule twice, even from a total rate.
                raise LimitError(
                    "a formula cannot be the total rate of a rule that consumes a pair"
                )
            formula = bionetgen_formula(without_choose(channel.propensity), counts)
            functions.append(f"{rate}() = {formula}")
            rate += "() TotalRate"
        else:
            # A rule counts a set of reactants once for each choice of those that it keeps, so
            # A + A -> A counts a pair twice. [implements IN-9]
            made = dict(products)
            choices = prod(comb(amount, min(amount, made.get(i, 0))) for i, amount in reactants)
            parameters.append(
                f"{rate} {bionetgen_formula(Fraction(channel.constant, choices), [])}"
            )
        if reactants or products:
            rules.append(f"{side(reactants)} -> {side(products)} {rate}")
    blocks = {
        "parameters": parameters,
        "molecule types": molecules,
        "seed species": [f"{m} {n}" for m, n in zip(molecules, model.initial, strict=True)],
        "observables": [f"Molecules {c} {m}" for c, m in zip(counts, molecules, strict=True)],
        "functions": functions,
        "reaction rules": rules,
    }
    lines = ([f"begin {title}", *rows, f"end {title}"] for title, rows in blocks.items() if rows)
    return "".join(f"{line}\n" for block in lines for line in block)


if __name__ == "__main__":
    banner = called(bionetgen_file("bin/NFsim"), "-help", folder=".")
    release = re.findall(r"NFsim v([\d.]*\d)", banner)[0]
    drive("nfsim", "bionetgen", [samples], release=release, writers={"bngl": bngl_text})
