"""The case that catches each fault in each mode, at the default effort."""

from tests.catalogue.simulator import MODES

# .       the fault does not apply to the mode
# *       it takes the events of every case, added up
# A,B     both cases; a crash counts as a fault only beside a case that is answered
# missed  the whole suite does not see it in this mode
# CASE?   the case fails, but the finding cites some other clause than the fault's own
_TABLE = """
fault                 samples                    events                     replay
clock                 *                          *                          v001-one-wait
log10                 one-run                    one-run                    v001-one-wait
late-clock            slow-then-fast             long-path?                 long-path?
chosen-rate           two-channels               two-channels               v003-total-rate
rate-after            rising-rate                chain                      v001-one-wait
rate-before           chain                      chain                      v008-falling-rate
mean-wait             one-run                    one-run                    v001-one-wait
fixed-step            one-run                    one-run                    v001-one-wait
lattice               pair-on-fine-grid?         one-run                    v003-total-rate
uniform-wait          one-run                    one-run                    v001-one-wait
wait-shape            long-waits                 distinct-runs              v001-one-wait
short-tail            long-waits                 precision                  v032-e-large
no-short-waits        missed                     precision                  v030-e-zero
least-wait            huge-rates                 huge-rates                 v030-e-zero
longest-wait          one-run,tiny-rates         one-run,tiny-rates         v001*,v041*
padded-total          one-run,tiny-rates         one-run,tiny-rates         v004-shares
single-time           tiniest-rates?             flicker                    v005-fine-times
zero-draw             rare-channels              long-path                  .
early-event           one-run?                   one-run?                   v001-one-wait
one-channel           precision,long-path,pooled precision,long-path,pooled 70-channels
far-channel           130-channels               520-changes?               300-channels
unscaled              two-channels               two-channels               v003-total-rate
equal-chances         two-channels               two-channels               v004-shares
largest-rate          two-channels?              two-channels               v003-total-rate
closed-boundary       .                          .                          v014-u-zero
falls-to-last         .                          .                          v021-u-one-empty-last
runs-off              .                          .                          v001*,v019*
other-scan            .                          .                          v003-total-rate
scan-tolerance        tiny-rates                 tiny-rates                 v011-above-boundary?
rare-ignored          rare-channels              rare-channels              v043-rare-channels
narrow-index          520-channels               520-changes                300-channels
short-scan            70-channels                520-changes                70-channels
one-draw              two-channels               two-channels               v003-total-rate?
one-draw-at-times     race                       distinct-runs              two-channels?
u-becomes-v           two-channels               two-channels               v001-one-wait
repeated-e            long-waits                 distinct-runs              climb?
repeated-u            precision?                 distinct-runs              sweep
15-bit-uniforms       rare-channels              decay?                     .
15-bit-channel        rare-channels              missed                     v043-rare-channels
short-period          two-channels               many-runs                  .
randu                 missed                     long-path?                 .
lehmer-seeds          short-runs?                short-runs?                .
same-seed             short-runs                 short-runs                 .
paired-seeds          short-runs                 short-runs                 .
wrapping-seeds        short-runs                 short-runs                 .
late-wrapping-seeds   many-runs                  many-runs                  .
forked-workers        short-runs                 short-runs                 .
shifted-streams       short-runs                 short-runs                 .
antithetic            short-runs                 short-runs                 .
sorted-runs           short-runs                 .                          .
carried-state         short-runs                 short-runs?                .
carried-rates         falling-rate               falling-rate               .
never-recomputed      falling-rate               falling-rate               v008-falling-rate
stale-modifier        modifier                   modifier                   v009-modifier
stale-far-channels    ring?                      ring?                      ring?
stale-far-species     ring?                      ring?                      ring?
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
six-decimals          small-rates                small-rates                v006-fine-constant?
single-rates          tiniest-rates              tiniest-rates              v006-fine-constant?
tiny-rates            tiny-rates                 tiny-rates                 v041-tiny-rates
capped-rates          huge-rates                 huge-rates                 v042-huge-rates
floored-rates         one-run,tiniest-rates      one-run,tiniest-rates      v014-u-zero
past-horizon          short-runs                 one-run                    v001-one-wait
tiny-total            tiny-rates                 tiny-rates                 v041-tiny-rates
negative-zero         negative-zero              negative-zero              v035-negative-zero
empty-stops           stiff-last                 revival                    revival
absorption-crashes    one-run,absorbed           one-run,absorbed           v001*,v013*
absorption-hangs      one-run,absorbed           one-run,absorbed           v001*,v013*
event-cap             long-path                  long-path                  .
low-event-cap         long-path                  long-path                  budget-70000?
budget-over           .                          budget-0                   v023-budget-0
budget-under          .                          budget-1                   v024-budget-1
budget-zero           .                          budget-0                   v023-budget-0
budget-as-horizon     .                          budget-0                   v023-budget-0
horizon-as-absorbed   .                          one-run                    v001-one-wait
signed-counts         count-2-31                 count-2-31                 v040-word-sizes
unsigned-counts       count-2-32                 count-2-32                 v040-word-sizes
single-counts         small-word-counts          small-word-counts          v040-word-sizes
unit-changes          bursts                     bursts                     v017-u-below-one
narrow-changes        bursts                     bursts                     bursts
catalyst-gained       rising-rate?               rising-rate?               v034-triples
ode                   one-run                    .                          .
leap                  decay                      decay?                     .
leap-when-high        crowd                      missed                     crowd
pairs-when-high       count-2-31                 count-2-31                 v040-word-sizes
next-state            short-runs                 .                          .
one-point-per-event   one-run?                   .                          .
waits-for-grid        one-run                    .                          .
fills-with-zeros      race?                      .                          .
lagging-grid          short-runs                 .                          .
stretched-grid        short-runs                 .                          .
interpolated-grid     one-run?                   .                          .
separate-runs         short-runs?                .                          .
no-idle-runs          decay                      .                          .
"""

# The fault, the mode, the case (or None) and whether the finding cites the fault's own clause.
AIMS = [
    (name, mode, None if cell == "missed" else cell.removesuffix("?"), not cell.endswith("?"))
    for name, *cells in map(str.split, _TABLE.strip().splitlines()[1:])
    for mode, cell in zip(MODES, cells, strict=True)
    if cell != "."
]
