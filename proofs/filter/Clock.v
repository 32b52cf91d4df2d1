(* The compensated clock, and the side of a grid time on which the kernel puts an event. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core Plus_error Pff2Flocq.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Wait.
Local Open Scope R_scope.

Lemma bounded_result x r bound : result x r -> Rabs r <= bound -> 1 <= bound <= 2 ^ 1020 ->
  finite x /\ value x = rounded r /\ - 2 * bound <= x <= 2 * bound.
Proof.
intros rounds small fits; destruct rounds as [? ->]; [lra|].
negligible_beside 1; pose proof (rounding_error r) as ?%Rabs_le_inv.
pose proof (Rabs_le_inv _ _ small); repeat split; auto; lra.
Qed.

Lemma two_sum_exact a b : finite a -> finite b -> Rabs a <= 2 ^ 910 -> Rabs b <= 2 ^ 910 ->
  let (sum, lost) := two_sum a b in
  finite sum /\ finite lost /\ value sum = rounded (a + b) /\ sum + lost = a + b.
Proof.
intros fa fb ?%Rabs_le_inv ?%Rabs_le_inv; unfold two_sum.
Local Ltac bound operation limit :=
  let fact := fresh in
  eassert (fact : result _ _) by (apply operation; eassumption);
  apply (bounded_result _ _ limit) in fact as (? & ? & ?); [| apply Rabs_le; lra | lra].
bound (plus_result a b) (2 ^ 911); set (total := (a + b)%double) in *.
bound (minus_result total a) (2 ^ 913); set (share := (total - a)%double) in *.
bound (minus_result total share) (2 ^ 915).
bound (minus_result a (total - share)%double) (2 ^ 917).
bound (minus_result b share) (2 ^ 917).
bound (plus_result (a - (total - share))%double (b - share)%double) (2 ^ 919).
repeat split; auto.
repeat match goal with known : value _ = rounded _ |- _ => rewrite known end.
apply (TwoSum_correct (-1074) 53); [lia | lia | | apply has_format ..].
intros n; now rewrite Z.even_opp, Z.even_add, negb_involutive; destruct (Z.even n).
Qed.

Definition clock_in (memory : Floats) : Clock := (memory TIME, memory CARRY, memory BIAS).

(* [ran gamma steps clock t]: after so many additions the kernel holds [clock], and the true time
   is t. While another run speculates, 0 is added to this one's clock, which is not counted. *)
Inductive ran (gamma : R) : Z -> Clock -> R -> Prop :=
| Started time carry bias t :
    finite carry -> value carry = 0 -> stands_for (8 * u) (1 / 2) 1 time bias t ->
    ran gamma 0 (time, carry, bias) t
| Advanced steps memory t depth wait bias exact :
    ran gamma steps (clock_in memory) t -> (depth <= 4)%nat -> waited gamma depth wait bias exact ->
    ran gamma (steps + 1) (clock_after memory wait bias) (t + exact)
| Idled steps memory t zero :
    ran gamma steps (clock_in memory) t -> finite zero -> value zero = 0 ->
    ran gamma steps (clock_after memory zero zero) t.

(* Each addition costs u^2 of the time, and u of the bias. *)
Definition tracks (relative steps : R) (clock : Clock) (t : R) : Prop :=
  let '(time, carry, bias) := clock in
  finite time /\ finite carry /\ finite bias /\ value time = rounded (time + carry) /\
  0 <= time + carry <= (steps + 1) * 2 ^ 415 /\ 0 <= bias <= (steps + 1) * 2 ^ 415 /\
  Rabs (t - (time + carry)) <= (relative + 1.01 * u * (1 + steps * u)) * (time + carry)
                               + 0.58 * (1 + steps * u) * bias /\
  (0 < steps -> / 2 ^ 1001 <= time + carry + bias).

Lemma carry_is_small (time carry : double) :
  value time = rounded (time + carry) -> 0 <= time + carry ->
  - (u * (time + carry)) <= carry <= u * (time + carry).
Proof.
intros nearest positive; generalize (addition_error time carry).
rewrite <- nearest, (Rabs_pos_eq (time + carry)) by easy; intros ?%Rabs_le_inv; lra.
Qed.

Lemma bias_grows (old added : double) :
  finite old -> finite added -> 0 <= old <= 2 ^ 500 -> 0 <= added <= 2 ^ 500 ->
  let new := (old + added)%double in
  finite new /\ old <= new <= old + 2 * added /\ old + added <= new * (1 + u).
Proof.
intros f_old f_added ? ? new; destruct (plus_result old added) as [f_new new_is]; auto;
  [apply Rabs_le; lra|].
fold new in f_new, new_is; split; [easy|].
assert (grows : old <= new)
  by (rewrite new_is, <- (rounded_double old) at 1; apply rounded_monotone; lra).
pose proof (plus_error_le_r radix2 _ (fun n => negb (Z.even n)) _ _ (has_format old)
  (has_format added)) as nearest.
destruct (FLT_plus_error_N_round_ex radix2 (-1074) 53 (fun n => negb (Z.even n)) _ _
  (has_format old) (has_format added))
  as (e & small%Rabs_le_inv & relative).
fold rounded in nearest, relative; rewrite <- new_is in *; unfold Relative.u_ro in small;
  simpl in small.
split; [split_Rabs; lra | nra].
Qed.

Lemma clock_advances relative steps memory t wait bias exact :
  0 <= relative <= / 1024 -> 0 <= steps <= 2 ^ 52 ->
  tracks relative steps (clock_in memory) t -> stands_for relative 0.58 (2 ^ 414) wait bias exact ->
  / 2 ^ 1000 <= wait \/ / 2 ^ 1000 <= bias ->
  tracks relative (steps + 1) (clock_after memory wait bias) (t + exact).
Proof.
unfold clock_after, clock_in, load; generalize (memory TIME) (memory CARRY) (memory BIAS).
intros time carry old small few (ft & fc & fo & nearest & size & old_size & before%Rabs_le_inv & _)
  (fw & fb & wait_size & bias_size & step%Rabs_le_inv) visible.
pose proof (carry_is_small _ _ nearest (proj1 size)) as carry_size.
destruct (bias_grows old bias) as (fn & grows & covers); auto; try lra.
destruct (plus_result wait carry) as [fa added_is]; auto; [apply Rabs_le; lra|].
assert (lost : Rabs ((wait + carry)%double - (wait + carry)) <= u * (wait + u * (time + carry))).
{ rewrite added_is; eapply Rle_trans; [apply addition_error|]; split_Rabs; lra. }
assert (onward : carry <= (wait + carry)%double)
  by (rewrite added_is, <- (rounded_double carry) at 1; apply rounded_monotone; lra).
apply Rabs_le_inv in lost; clear added_is; set (added := (wait + carry)%double) in *.
generalize (two_sum_exact time added ft fa ltac:(apply Rabs_le; lra) ltac:(apply Rabs_le; lra)).
destruct two_sum as [time' carry']; intros (ft' & fc' & rounds & exact_sum).
unfold tracks; rewrite exact_sum; set (new := (old + bias)%double) in *.
assert (half : wait + bias <= 2 * (time + added + new)) by (clear visible; lra).
repeat split; auto; [.. | clear - half visible wait_size bias_size; lra]; clear visible; try lra.
assert (relative * (wait - (added - carry)) <= / 1024 * (u * (wait + u * (time + carry))))
  by (apply product_at_most; lra).
assert (0 <= steps * (added - carry)) by (apply Rmult_le_pos; lra).
assert (0 <= steps * (new - old)) by (apply Rmult_le_pos; lra).
apply Rabs_le; lra.
Qed.

Lemma clock_idles relative steps memory t zero : steps <= 2 ^ 52 -> finite zero -> value zero = 0 ->
  tracks relative steps (clock_in memory) t ->
  tracks relative steps (clock_after memory zero zero) t.
Proof.
unfold clock_after, clock_in, load; generalize (memory TIME) (memory CARRY) (memory BIAS).
intros time carry bias few fz is_zero (ft & fc & fb & nearest & size & bias_size & before).
pose proof (carry_is_small _ _ nearest (proj1 size)) as carry_size.
destruct (plus_result zero carry) as [fa added], (plus_result bias zero) as [fn new]; auto;
  try (apply Rabs_le; lra).
rewrite is_zero, Rplus_0_l, rounded_double in added;
  rewrite is_zero, Rplus_0_r, rounded_double in new.
generalize (two_sum_exact time _ ft fa ltac:(apply Rabs_le; lra) ltac:(apply Rabs_le; lra)).
destruct two_sum as [time' carry']; rewrite added; intros (ft' & fc' & rounds & exact_sum).
unfold tracks; rewrite exact_sum, new; tauto.
Qed.

(* [ENS-2] *)
Theorem clock_error gamma steps time carry bias t :
  0 <= gamma <= / 4096 -> (steps <= 2 ^ 52)%Z -> ran gamma steps (time, carry, bias) t ->
  stands_for (1.003 * gamma + 17 * u) 0.87 (2 ^ 468) time bias t /\
  Rabs carry <= 1.01 * u * time /\
  ((0 < steps)%Z -> / 2 ^ 1003 <= time + bias).
Proof.
intros small few run; set (relative := 1.002 * gamma + 14.2 * u).
assert ((0 <= steps)%Z /\ tracks relative (IZR steps) (time, carry, bias) t) as [counted tracked].
{ generalize dependent (time, carry, bias); clear time carry bias; intros clock run.
  induction run as [time ? ? ? fc zero (? & ? & ? & ? & ?) | steps ? ? ? ? ? ? _ IH shallow tree
    | steps ? ? ? _ IH].
  - split; [easy|]; unfold tracks, relative; rewrite zero, Rplus_0_r, rounded_double; repeat split;
      auto; try lra.
    assert (0 <= gamma * time) by (apply Rmult_le_pos; lra). lra.
  - destruct IH as [? IH]; [lia|]; split; [lia|]; rewrite plus_IZR.
    apply clock_advances; [unfold relative; lra | apply few_events; lia | easy
      | now apply (waited_error _ depth)
      | now apply (waited_is_visible gamma depth _ _ _ small shallow tree)].
  - destruct IH as [? IH]; [lia|]; split; [lia|]; apply clock_idles; auto; apply few_events; lia. }
pose proof (few_events steps (conj counted few)).
destruct tracked as (ft & fc & fb & nearest & size & bias_size & error%Rabs_le_inv & visible).
pose proof (carry_is_small _ _ nearest (proj1 size)) as carry_size.
split; [clear visible; repeat split; auto; try lra
  | clear error; split; [apply Rabs_le | intros ?%IZR_lt%visible]; lra].
assert (IZR steps * (time + carry) <= 2 ^ 52 * (time + carry)) by (apply Rmult_le_compat_r; lra).
assert (IZR steps * bias <= 2 ^ 52 * bias) by (apply Rmult_le_compat_r; lra).
assert (gamma * (1.002 * (time + carry)) <= gamma * (1.003 * time))
  by (apply Rmult_le_compat_l; lra).
unfold relative in error; apply Rabs_le; lra.
Qed.
