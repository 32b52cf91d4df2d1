"""The case that catches each fault in each mode, at the default effort and seed."""

from typing import NamedTuple

from tests.catalogue.simulator import MODES

# .       the fault does not apply to the mode
# *       the whole suite, since only the pooled case has enough events
# A,B     both cases; a crash counts as a fault only if another case is answered
# missed  the whole suite does not see it in this mode, at one or more of the seeds 1 to 3
# A miss is a strict expected failure: once the kit does better, this table must say so.
_TABLE = """
fault                 samples                    events                     replay
clock                 *                          *                          v001-one-wait
log10                 one-run                    one-run                    v001-one-wait
late-clock            slow-then-fast             long-path                  long-path
chosen-rate           two-channels               two-channels               v003-total-rate
rate-after            rising-rate                chain                      v001-one-wait
rate-before           chain                      chain                      v008-falling-rate
mean-wait             one-run                    one-run                    v001-one-wait
fixed-step            one-run                    one-run                    v001-one-wait
lattice               pair-on-fine-grid          one-run                    v003-total-rate
uniform-wait          one-run                    one-run                    v001-one-wait
wait-shape            long-waits                 distinct-runs              v001-one-wait
short-tail            long-waits                 precision                  v032-e-large
no-short-waits        missed                     precision                  v030-e-zero
least-wait            huge-rates                 huge-rates                 v030-e-zero
longest-wait          one-run,tiny-rates         one-run,tiny-rates         v001*,v041*
padded-total          one-run,tiny-rates         one-run,tiny-rates         v004-shares
single-time           tiniest-rates              flicker                    v005-fine-times
zero-draw             rare-channels              long-path                  .
early-event           one-run                    one-run                    v001-one-wait
fine-fast-clock       .                          .                          v001-one-wait
finest-slow-clock     .                          .                          v001-one-wait
rate-as-mean          .                          .                          v001-one-wait
single-e              .                          .                          v005-fine-times
12-digit-times        .                          .                          v005-fine-times
lattice-clock         .                          .                          v005-fine-times
tiniest-least-wait    .                          .                          v030-e-zero
least-e               .                          .                          v031-e-tiny
greatest-e            .                          .                          v032-e-large
waits-for-times       .                          .                          v003-total-rate
one-channel           precision,long-path,pooled precision,long-path,pooled 70-channels
far-channel           130-channels               520-changes                300-channels
unscaled              two-channels               two-channels               v003-total-rate
equal-chances         two-channels               two-channels               v004-shares
largest-rate          two-channels               two-channels               v003-total-rate
closed-boundary       .                          .                          v014-u-zero
falls-to-last         .                          .                          v021-u-one-empty-last
runs-off              .                          .                          v001*,v019*
other-scan            .                          .                          v003-total-rate
scan-tolerance        tiny-rates                 tiny-rates                 v011-above-boundary
rare-ignored          rare-channels              rare-channels              v043-rare-channels
narrow-index          520-channels               520-changes                300-channels
short-scan            70-channels                520-changes                70-channels
single-u              .                          .                          v010-below-boundary
32-bit-u              .                          .                          v043-rare-channels
epsilon-up            .                          .                          v011-above-boundary
epsilon-down          .                          .                          v010-below-boundary
falls-to-first        .                          .                          v019-u-one
lost-event            .                          .                          v019-u-one
rare-first-dropped    .                          .                          v043-rare-channels
rare-middle-dropped   .                          .                          v043-rare-channels
rare-last-dropped     .                          .                          v043-rare-channels
256-channels          .                          .                          300-channels
10-bit-index          .                          .                          sweep
channels-from-0       .                          .                          v001-one-wait
one-draw              two-channels               two-channels               v003-total-rate
one-draw-at-times     race                       distinct-runs              two-channels
u-becomes-v           two-channels               two-channels               v001-one-wait
repeated-e            long-waits                 distinct-runs              climb
repeated-u            precision                  distinct-runs              sweep
15-bit-uniforms       rare-channels              decay                      .
15-bit-channel        rare-channels              missed                     v043-rare-channels
short-period          two-channels               many-runs                  .
randu                 missed                     long-path                  .
lehmer-seeds          short-runs                 short-runs                 .
same-seed             short-runs                 short-runs                 .
paired-seeds          short-runs                 short-runs                 .
wrapping-seeds        short-runs                 short-runs                 .
late-wrapping-seeds   many-runs                  many-runs                  .
forked-workers        short-runs                 short-runs                 .
shifted-streams       short-runs                 short-runs                 .
antithetic            short-runs                 short-runs                 .
sorted-runs           short-runs                 .                          .
carried-state         short-runs                 short-runs                 .
carried-rates         falling-rate               falling-rate               .
e-as-uniform          .                          .                          v001-one-wait
wait-from-u           .                          .                          v001-one-wait
skipped-pairs         .                          .                          v001-one-wait
never-recomputed      falling-rate               falling-rate               v008-falling-rate
stale-modifier        modifier                   modifier                   v009-modifier
stale-far-channels    ring                       ring                       ring
stale-far-species     ring                       ring                       ring
stale-third-species   many-inputs                many-inputs                many-inputs
not-rescaled          chain                      chain                      .
running-total         stiff-pair                 stiff-pair                 v044-stiff
power                 pair                       pair                       v033-pairs
lost-half             pair                       pair                       v033-pairs
doubled-half          pair                       pair                       v033-pairs
third-order           third-order                third-order                v034-triples
fifth-order           high-orders                high-orders                high-orders
bimolecular           precision                  precision                  v033-pairs
rewritten-square      literal-squares            literal-squares            v036-literal-square
guessed-mass-action   literal-orders             literal-orders             literal-orders
integer-division      division                   division                   v037-division
unsigned-difference   difference                 difference                 v038-difference
32-bit-product        wide-products              wide-products              wide-products
32-bit-ways           wide-ways                  wide-ways                  v039-wide-product
64-bit-ways           widest-pairs               widest-pairs               widest-pairs
whole-exponent        powers                     powers                     powers
min-for-max           min-max                    min-max                    v038-difference
six-decimals          small-rates                small-rates                v006-fine-constant
single-rates          tiniest-rates              tiniest-rates              v006-fine-constant
tiny-rates            tiny-rates                 tiny-rates                 v041-tiny-rates
capped-rates          huge-rates                 huge-rates                 v042-huge-rates
floored-rates         one-run,tiniest-rates      one-run,tiniest-rates      v014-u-zero
single-total          .                          .                          v006-fine-constant
single-formulas       .                          .                          v007-fine-formula
64-bit-factorial      .                          .                          huge-orders
highest-cap           .                          .                          hugest-rates
guarded-total         .                          .                          mildly-stiff
past-horizon          short-runs                 one-run                    v001-one-wait
tiny-total            tiny-rates                 tiny-rates                 v041-tiny-rates
negative-zero         negative-zero              negative-zero              v035-negative-zero
empty-stops           stiff-last                 revival                    revival
absorption-crashes    one-run,absorbed           one-run,absorbed           v001*,v013*
absorption-hangs      one-run,absorbed           one-run,absorbed           v001*,v013*
event-cap             long-path                  long-path                  .
low-event-cap         long-path                  long-path                  budget-70000
budget-over           .                          budget-0                   v023-budget-0
budget-under          .                          budget-1                   v024-budget-1
budget-zero           .                          budget-0                   v023-budget-0
budget-as-horizon     .                          budget-0                   v023-budget-0
horizon-as-absorbed   .                          one-run                    v001-one-wait
no-horizon            .                          .                          v001-one-wait
short-of-horizon      .                          .                          v018-before-horizon
just-past-horizon     .                          .                          v020-after-horizon
tinier-total          .                          .                          v041-tiny-rates
tiniest-total         .                          .                          least-rates
16-bit-budget         .                          .                          budget-70000
signed-counts         count-2-31                 count-2-31                 v040-word-sizes
unsigned-counts       count-2-32                 count-2-32                 v040-word-sizes
single-counts         small-word-counts          small-word-counts          v040-word-sizes
unit-changes          bursts                     bursts                     v017-u-below-one
narrow-changes        bursts                     bursts                     bursts
catalyst-gained       rising-rate                rising-rate                v034-triples
ode                   one-run                    .                          .
leap                  decay                      decay                      .
leap-when-high        crowd                      missed                     crowd
pairs-when-high       count-2-31                 count-2-31                 v040-word-sizes
48-bit-counts         .                          .                          v040-word-sizes
32-bit-changes        .                          .                          huge-changes
fractional-counts     .                          .                          v001-one-wait
next-state            short-runs                 .                          .
one-point-per-event   one-run                    .                          .
waits-for-grid        one-run                    .                          .
fills-with-zeros      race                       .                          .
lagging-grid          short-runs                 .                          .
stretched-grid        short-runs                 .                          .
interpolated-grid     one-run                    .                          .
separate-runs         short-runs                 .                          .
no-idle-runs          decay                      .                          .
"""


class Aim(NamedTuple):
    fault: str
    mode: str
    cases: list[str]  # patterns; none if the fault is missed


AIMS = [
    Aim(name, mode, [] if cell == "missed" else cell.split(","))
    for name, *cells in map(str.split, _TABLE.strip().splitlines()[1:])
    for mode, cell in zip(MODES, cells, strict=True)
    if cell != "."
]
