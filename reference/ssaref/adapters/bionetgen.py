"""BioNetGen's network SSA, `run_network -p ssa`, on a .net file. It starts once for each run."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ssaref.adapters.bionetgen_programs import bionetgen_file, called, taken_counts
from ssaref.adapters.driver import Answer, drive
from ssaref.adapters.parallel import in_parallel, run_seed
from ssaref.formats.models.net_writer import net_text
from ssaref.protocol.messages import UnsupportedError


def samples(net: str, species: list[str], times: list[float], runs: int, seed: int) -> Answer:
    program, steps = bionetgen_file("bin/run_network"), len(times) - 1
    # It asks for the reactions of each new species, and BNG2.pl answers like this.
    answers = "continue\n" * len(species)

    def run(number: int) -> list[list[float]]:
        options = "-o", number, "-p", "ssa", "-h", run_seed(seed, number), "-g", "model.net"
        grid = times[-1] / steps, steps
        called(program, *options, "model.net", *grid, folder=folder, answers=answers)
        Path(folder, f"{number}.gdat").unlink()
        rows = taken_counts(Path(folder, f"{number}.cdat"))
        if any(count >= 1e13 for row in rows for count in row):
            raise UnsupportedError("run_network prints only 13 digits of a count")
        return rows

    with TemporaryDirectory() as folder:
        Path(folder, "model.net").write_text(net)
        return {"samples": in_parallel(run, range(runs))}


if __name__ == "__main__":
    release = bionetgen_file("VERSION").read_text().strip()
    drive("bionetgen", "bionetgen", [samples], release=release, writers={"net": net_text})
