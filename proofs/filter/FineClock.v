(* The fine clock's waits and sums, and the side of a grid time on which it puts an event. *)
From Coq Require Import Reals ZArith List Lia Lra Psatz.
From Flocq Require Import Core.
From Coquelicot Require Import Rcomplements.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Rates Wait Margins GridSide.
From Ssaref.filter Require Import Pairs FineLogarithm FineSums.
Local Open Scope R_scope.

Lemma accepted_total depth total width lambda : (0 <= depth <= 2 ^ 40)%Z ->
  estimates (gamma_of depth) total width lambda -> / 2 ^ 401 <= lambda <= 2 ^ 801.
Proof.
intros ?%Sums.few_roundings (_ & _ & ? & ? & ?%Rabs_le_inv); unfold gamma_of in *.
assert (IZR depth * u * total <= / 8192 * total) by (apply Rmult_le_compat_r; lra); lra.
Qed.

(* [ENS-2] [STEP-3] *)
Theorem fine_wait_error depth (v : double) total lambda : (0 <= depth <= 2 ^ 40)%Z ->
  finite v -> u <= v <= 1 - u -> fine_total depth total lambda -> / 2 ^ 401 <= lambda <= 2 ^ 801 ->
  let wait := - ln v / lambda in
  0 <= wait <= 2 ^ 410 /\
  holds wait (14 * wait) (1.8 * squared depth * wait) (fine_wait v total) wait.
Proof.
intros few fv inside sum range wait; apply fine_total_error in sum; try easy.
pose proof (negative_log_range v inside); pose proof (fine_logarithm_error v fv ltac:(lra)) as log.
assert (size : / 2 ^ 900 <= wait <= 2 ^ 410) by (split; [apply Rle_div_r | apply Rle_div_l]; lra).
assert (product : wait * lambda = - ln v) by (unfold wait; field; lra); clearbody wait.
rewrite Rabs_left, <- product in log by lra; replace (ln v) with (- wait * lambda) in log by lra.
pose proof (depth_is_small depth 1 few ltac:(lra));
  pose proof (depth_is_small depth wait few ltac:(lra)).
generalize (quotient_holds _ _ _ _ _ _ _ log sum ltac:(right; lra) ltac:(right; lra) ltac:(lra)).
unfold fine_wait; destruct divide as [high low].
intros ([? ?]%opposite_value & [? ?]%opposite_value & _ & ? & ?); cbn [fst snd] in *.
split; [lra|]; clear size range; repeat split; cbn [fst snd]; auto; lra.
Qed.

(* [lane_ran depth n clock t]: after n waits, one lane of the fine clock holds [clock], and their
   true sum is t. It starts at 0 or at an instant, and the horizon is 1. A lane that is not moving
   adds 0. The first clock has accepted each total, as in [total_error]. *)
Inductive lane_ran (depth : Z) : Z -> Pair -> R -> Prop :=
| FineStart clock t : splits clock t -> 0 <= t <= 1 -> lane_ran depth 0 clock t
| FineWait n clock t (v : double) total lambda first width : lane_ran depth n clock t ->
    finite v -> u <= v <= 1 - u -> fine_total depth total lambda ->
    estimates (gamma_of depth) first width lambda ->
    lane_ran depth (n + 1) (add_pairs clock (fine_wait v total)) (t + - ln v / lambda)
| FineGivenWait n clock t given cut wait : lane_ran depth n clock t ->
    is_cut cut wait -> wait <= 1 -> splits given cut ->
    lane_ran depth (n + 1) (add_pairs clock given) (t + wait)
| FineIdle n clock t : lane_ran depth n clock t ->
    lane_ran depth n (add_pairs clock (nought, nought)) t.

(* A given time may be so small that it underflows. So errors are relative to a time plus this. *)
Definition speck := / 2 ^ 1020.

Lemma speck_is_small :
  0 < speck <= 1 /\ 0 <= underflow <= u * speck / 4 /\ 1000 * speck <= UNDERFLOW.
Proof. evaluate UNDERFLOW; unfold speck, underflow; lra. Qed.

Lemma given_holds p cut wait : splits p cut -> 0 <= wait -> within (cut - wait) (u * u * wait) ->
  holds (wait + speck) (1.01 * (wait + speck)) (3 * wait + 2 ^ 53 * speck) p wait.
Proof.
intros (? & ? & high & low) ? ?; destruct speck_is_small as (? & ? & _).
pose proof (rounding_error cut) as first; rewrite <- high, (Rabs_pos_eq cut) in first by lra.
pose proof (rounding_error (cut - value (fst p))) as second%Rabs_le_inv.
rewrite <- low, Rabs_minus_sym in second; pose proof (Rabs_le_inv _ _ first).
repeat split; auto; lra.
Qed.

Definition allowance depth (n t : R) :=
  (1.9 * squared depth + 4.1 * n) * t + (n + 1) * 2 ^ 56 * speck.

Definition follows depth (n : R) (clock : Pair) (t : R) := 0 <= t <= (n + 1) * 2 ^ 410 /\
  let size := t + (n + 1) * speck in holds size (1.01 * size) (allowance depth n t) clock t.

Lemma clock_has_room depth n t : (0 <= depth <= 2 ^ 40)%Z -> 0 <= n <= 2 ^ 52 ->
  0 <= t <= (n + 2) * 2 ^ 410 -> 0 <= n * speck <= 2 ^ 52 * speck /\
  (forall m, m <= t + (n + 2) * speck -> fits m) /\
  allowance depth n t <= 2 ^ 83 * (t + (n + 1) * speck).
Proof.
intros few ? ?; destruct speck_is_small as [? _];
  pose proof (depth_is_small depth t few ltac:(lra)).
assert (0 <= n * speck <= 2 ^ 52 * speck /\ n * t <= 2 ^ 52 * t)
  by (repeat split; [apply Rmult_le_pos | apply Rmult_le_compat_r ..]; lra).
unfold fits, allowance; repeat split; intros; lra.
Qed.

Lemma fine_clock_advances depth n clock t p wait : (0 <= depth <= 2 ^ 40)%Z -> 0 <= n <= 2 ^ 52 ->
  follows depth n clock t -> 0 <= wait <= 2 ^ 410 ->
  holds (wait + speck) (14 * (wait + speck)) (1.8 * squared depth * wait + 2 ^ 53 * speck) p wait ->
  follows depth (n + 1) (add_pairs clock p) (t + wait).
Proof.
intros few short [[? limit] before] [? limit'] added; split; [lra|].
destruct (clock_has_room depth n t few short) as (? & _ & ?); [lra|].
destruct (clock_has_room depth n (t + wait) few short) as (_ & room & _); [lra|].
clear limit limit'; destruct speck_is_small as [? _].
pose proof (depth_is_small depth wait few ltac:(lra));
  assert (0 <= n * wait) by now apply Rmult_le_pos.
destruct (sum_holds before added) as [_ sum]; [apply room; lra | lra |].
unfold allowance in *; cbv zeta; loosen sum; lra.
Qed.

Lemma lane_follows depth n clock t : (0 <= depth <= 2 ^ 40)%Z -> lane_ran depth n clock t ->
  (0 <= n)%Z /\ ((n <= 2 ^ 52)%Z -> follows depth (IZR n) clock t).
Proof.
intros few; destruct speck_is_small as [? _].
induction 1 as [clock t stored ? | n clock t v total lambda ? ? _ [? IH] fv inside sum accepted
  | n clock t given cut wait _ [? IH] [? close%Rabs_le_inv] ? stored | n clock t _ [? IH]];
  (split; [lia|]); intros short; rewrite ?plus_IZR.
- apply (given_holds _ _ t) in stored; [|lra ..];
    pose proof (depth_is_small depth t few ltac:(lra)).
  split; [lra | unfold allowance; cbv zeta; loosen stored; lra].
- destruct (fine_wait_error depth v total lambda few fv inside sum
    (accepted_total _ _ _ _ few accepted)) as [? wait].
  apply fine_clock_advances;
    [easy | apply few_events; lia | apply IH; lia | easy | loosen wait; lra].
- apply (given_holds _ _ wait) in stored; try easy;
    pose proof (depth_is_small depth wait few ltac:(lra)).
  apply fine_clock_advances;
    [easy | apply few_events; lia | apply IH; lia | lra | loosen stored; lra].
- destruct (IH short) as [? before]; split; [easy|].
  destruct (clock_has_room depth (IZR n) t few) as (? & room & ?); [now apply few_events | lra |].
  apply adding_nothing; [easy | apply room |]; lra.
Qed.

(* [lanes_ran depth events lanes reading t]: so many lanes, each with at most [events] waits, whose
   pairs add up to [reading], and whose true times add up to t. *)
Inductive lanes_ran (depth events : Z) : Z -> R -> R -> Prop :=
| NoLane : lanes_ran depth events 0 0 0
| OneMoreLane lanes reading t n (high low : double) share :
    lanes_ran depth events lanes reading t -> lane_ran depth n (high, low) share ->
    (n <= events)%Z -> lanes_ran depth events (lanes + 1) (reading + (high + low)) (t + share).

(* [ENS-2] *)
Theorem fine_clock_error depth events lanes reading t :
  (0 <= depth <= 2 ^ 40)%Z -> (events <= 2 ^ 52)%Z -> lanes_ran depth events lanes reading t ->
  0 <= t /\ within (reading - t) (fine_bound depth events * t + 5 * IZR lanes * speck).
Proof.
intros few short; induction 1 as [|lanes reading t n high low share _ IH run fewer]; [lra|].
apply (lane_follows _ _ _ _ few) in run as [? run].
destruct (run ltac:(lia)) as [[? _] (_ & _ & _ & _ & error)]; clear run.
pose proof (few_events n ltac:(lia)); apply IZR_le in fewer; destruct speck_is_small as [? _].
assert (IZR n * share <= IZR events * share /\ IZR n * speck <= 2 ^ 52 * speck)
  by (split; apply Rmult_le_compat_r; lra).
unfold fine_bound, allowance in *; cbn [fst snd] in error; rewrite plus_IZR; lra.
Qed.

(* [ENS-2] [STOP-2] *)
Theorem fine_grid_side_is_exact depth events lanes reading t cut wait mark :
  (0 <= depth <= 2 ^ 40)%Z -> (0 <= events <= 2 ^ 52)%Z -> (lanes <= 16)%Z ->
  lanes_ran depth events lanes reading t -> is_cut cut wait ->
  is_clear (reading + cut) nought mark (fine_error (relative_error depth) events) = true ->
  same_side (reading + cut) (t + wait) mark.
Proof.
intros few short narrow%IZR_le run [? close%Rabs_le_inv] clear.
destruct nought_value; apply clear_by_margin in clear; [| easy | lra].
apply fine_clock_error in run as [? error]; try easy; destruct speck_is_small as (? & _ & ?).
destruct (fine_error_covers depth events few short) as [small enough].
assert (u * u * wait <= fine_bound depth events * wait).
{ pose proof (depth_is_small depth 1 few ltac:(lra)); apply few_events in short.
  apply Rmult_le_compat_r; unfold fine_bound; lra. }
set (bound := fine_bound _ _) in *; set (share := value (fine_error _ _)) in *;
  clearbody bound share.
assert (IZR lanes * speck <= 16 * speck /\ bound * (t + wait) <= / 4096 * (t + wait) /\
        1.001 * bound * (t + wait) <= share * (t + wait) /\ share * speck <= 1 * speck /\
        0 * (t + wait) <= bound * (t + wait))
  by (repeat split; apply Rmult_le_compat_r; lra).
assert ((0.9995 * (t + wait) - 80 * speck) * share <= (reading + cut) * share)
  by (apply Rmult_le_compat_r; lra).
unfold same_side; split_Rabs; lra.
Qed.
