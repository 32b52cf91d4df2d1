(* The plan's relative error covers that of the sums, and gives a wide enough margin for a time. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Raux.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Sums Rates.
Local Open Scope R_scope.

(* The plan's relative error is large enough for sums whose relative error is gamma. *)
Definition covers (plan : KernelPlan) (gamma : R) : Prop :=
  finite (error plan) /\ 0 <= gamma <= / 4096 /\ 1.005 * gamma + 20 * u <= error plan <= / 1024.

Lemma relative_error_covers plan roundings : (0 <= roundings <= 2 ^ 40)%Z ->
  error plan = relative_error roundings -> covers plan (gamma_of roundings).
Proof.
intros few; unfold covers, gamma_of, relative_error; intros ->.
destruct (integer_value roundings) as [f_count count]; [lia|]; apply few_roundings in few.
evaluate (of_integer STEP_ROUNDINGS); evaluate UNIT; evaluate HIGHER_ORDER; negligible_beside 1.
destruct (positive_sum roundings STEP_ROUNDINGS) as [f_sum ?]; auto; [lra|].
destruct (positive_result _ _ (times_result _ UNIT f_sum ltac:(easy))) as (f_scaled & ? & scaled);
  fill_in UNIT; [lra|].
destruct (positive_result _ _ (times_result _ HIGHER_ORDER f_scaled ltac:(easy))) as (? & _ & ?);
  fill_in HIGHER_ORDER; [lra | split; [easy | lra]].
Qed.

(* The fine clock's relative error, which FineClock.v derives, is within its margin. *)

Definition squared (n : Z) := (IZR n + 24) * (IZR n + 24).

Lemma depth_is_small n m : (0 <= n <= 2 ^ 40)%Z -> 0 <= m ->
  0 <= IZR n * m <= 2 ^ 40 * m /\ 576 * m <= squared n * m <= 2 ^ 81 * m.
Proof.
intros [?%IZR_le ?%IZR_le] ?; simpl (2 ^ 40)%Z in *.
assert (576 <= squared n <= 2 ^ 81) by (unfold squared; nra).
repeat split; try apply Rmult_le_pos; try apply Rmult_le_compat_r; lra.
Qed.

Definition fine_bound depth events := u * u * (1.9 * squared depth + 4.1 * IZR events).

Lemma fine_error_covers depth events : (0 <= depth <= 2 ^ 40)%Z -> (0 <= events <= 2 ^ 52)%Z ->
  0 <= fine_bound depth events <= / 4096 /\
  1.001 * fine_bound depth events <= fine_error (relative_error depth) events <= 1.
Proof.
intros few short; pose proof (depth_is_small depth 1 few ltac:(lra)).
destruct (relative_error_covers (Build_KernelPlan (relative_error depth) 0 0) depth few eq_refl)
  as (fe & _ & wide); unfold gamma_of, error in fe, wide; set (e := relative_error depth) in *.
assert (square : 0.69 * u * u * squared depth <= e * e <= 0.000001).
{ assert (5 / 6 * u * (IZR depth + 24) * (5 / 6 * u * (IZR depth + 24)) <= e * e <= / 1024 * / 1024)
    by (split; apply Rmult_le_compat; lra).
  unfold squared in *; lra. }
destruct (integer_value events) as [fn count]; [lia|]; apply few_events in short.
evaluate UNIT; evaluate FINE_MARGIN; negligible_beside (u * u); unfold fine_error, fine_bound.
destruct (positive_result _ _ (times_result _ _ fe fe)) as (f_square & ? & ?); [lra|].
destruct (positive_result _ _ (times_result _ UNIT fn ltac:(easy))) as (f_once & ? & ?);
  fill_in UNIT; [lra|].
destruct (positive_result _ _ (times_result _ UNIT f_once ltac:(easy))) as (f_twice & ? & ?);
  fill_in UNIT; [lra|].
destruct (positive_sum _ _ f_square f_twice) as [f_sum ?]; [lra|].
destruct (positive_result _ _ (times_result FINE_MARGIN _ ltac:(easy) f_sum)) as (_ & _ & ?);
  fill_in FINE_MARGIN; lra.
Qed.

(* Where Python takes a step, it cuts the exact engine's wait to 128 bits, adds that to a clock, and
   compares the sum with a grid time, in fractions. *)
Definition is_cut (cut wait : R) := 0 <= wait /\ Rabs (cut - wait) <= u * u * wait.

Lemma clear_by_margin arrival (bias share : double) mark :
  is_clear arrival bias mark share = true -> finite bias -> 0 <= bias <= 2 ^ 468 ->
  arrival * share + 0.99 * (bias + UNDERFLOW) < Rabs (arrival - mark).
Proof.
unfold is_clear, abs; change Fraction with value; case Rlt_bool_spec; [intros ? _ ? ? | easy].
evaluate UNDERFLOW; destruct (positive_sum bias UNDERFLOW); auto; lra.
Qed.

Section GridTimes.
Variables (plan : KernelPlan) (gamma t due : R) (time bias stored : double).
Hypotheses (enough : covers plan gamma).
Hypotheses (tracked : stands_for (1.003 * gamma + 17 * u) 0.87 (2 ^ 468) time bias t).
Hypotheses (f_stored : finite stored) (stored_is : value stored = rounded due).
Hypotheses (visible : / 2 ^ 1003 <= time + bias).

(* The margin is the time's error times the plan's, plus the bias, with up to two roundings. *)
Definition is_margin (margin : double) := finite margin /\ 0 <= margin <= 2 ^ 470 /\
  (time * error plan + bias) * (1 - 2 * u) - 2 * underflow <= margin.

Lemma product_size : 0 <= time * error plan <= time.
Proof using enough tracked. destruct enough as (_ & ? & ?), tracked as (_ & _ & ? & _); nra. Qed.

Lemma fused_margin : is_margin (fma time (error plan) bias).
Proof using enough tracked.
negligible_beside 1; pose proof product_size;
  destruct enough as (fe & _), tracked as (ft & fb & ? & ? & _).
destruct (positive_result _ _ (fma_result _ _ _ ft fe fb)) as (? & ? & ?); [lra|].
repeat split; auto; lra.
Qed.

Lemma plain_margin : is_margin (time * error plan + bias)%double.
Proof using enough tracked.
negligible_beside 1; pose proof product_size;
  destruct enough as (fe & _), tracked as (ft & fb & ? & ? & _).
destruct (positive_result _ _ (times_result _ _ ft fe)) as (fp & ? & ?); [lra|].
destruct (positive_sum _ _ fp fb); [lra|]. repeat split; auto; lra.
Qed.

(* Rounding is monotone, so neither the last sum nor the grid time costs any of the margin. *)
Lemma margin_decides margin : is_margin margin ->
  ((time + margin <? stored)%double = true -> t < due) /\
  ((stored <? time - margin)%double = true -> due < t).
Proof using All.
intros (fm & size & wide).
destruct enough as (_ & ? & ?), tracked as (ft & _ & ? & ? & close%Rabs_le_inv).
assert (time * (1.005 * gamma + 20 * u) <= time * error plan) by (apply Rmult_le_compat_l; lra).
assert (0 <= time * gamma) by (apply Rmult_le_pos; lra).
destruct (plus_result _ _ ft fm) as [? later], (minus_result _ _ ft fm) as [? earlier];
  try (apply Rabs_le; lra).
rewrite !below_value, stored_is, later, earlier by easy.
negligible_beside (time + bias); clear visible; split; intros ?%rounded_below; lra.
Qed.

End GridTimes.
