(* How far the kernel's total and partial sums are from those of the true rates. *)
From Coq Require Import Bool Reals ZArith List Lia Lra Psatz.
From Flocq Require Import Core Binary Bits.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Sums.
Local Open Scope R_scope.

(* A channel's true rate, between the ends of its interval. For a product all three are equal. *)
Record rate := Rate { bottom : R; true_rate : R; top : R }.

Definition gap (a : rate) := top a - bottom a.
Definition is_narrow (a : rate) :=
  0 <= bottom a <= true_rate a /\ true_rate a <= top a /\ gap a <= / 2 ^ 35 * top a + / 2 ^ 499.

(* [ENS-2] *)
Theorem accepted_interval_is_narrow (low high : double) exact scale :
  finite low -> finite high -> low <= exact <= high -> 0 <= scale <= 2 ^ 200 ->
  passes_as_narrow high low = true ->
  usable_top (raised_top high) /\ 0 <= low <= raised_top high /\
  is_narrow (Rate (low * scale) (exact * scale) (raised_top high * scale)).
Proof.
intros fl fh inside range [positive narrow]%andb_prop.
evaluate (double_of 0 0); evaluate RELATIVE_WIDTH; evaluate MIN_RATE; negligible_beside MIN_RATE.
apply at_most_value in positive; auto.
pose proof (abs_B2R_lt_emax 53 1024 low) as size%Rabs_lt_inv;
  rewrite (power_of_two 1024 : bpow _ 1024 = _) in size.
fold (value low) in size.
destruct (positive_result _ _ (fma_result low RELATIVE_WIDTH MIN_RATE fl ltac:(easy) ltac:(easy)))
  as (f_allowed & _ & _ & allowed); fill_in RELATIVE_WIDTH; [lra|].
destruct (difference_fits high low) as [f_gap gap_is]; auto; [lra|].
apply at_most_value in narrow; auto; rewrite gap_is in narrow.
pose proof (rounding_error (high - low)) as lost%Rabs_le_inv; rewrite Rabs_pos_eq in lost by lra.
assert (usable_top (raised_top high) /\ high <= raised_top high /\
        raised_top high - low <= / 2 ^ 35 * raised_top high + 2 * MIN_RATE)
          as (usable & above & close).
{ generalize (below_value (double_of 0 0) high ltac:(easy) fh)
    (below_value high MIN_RATE fh ltac:(easy)).
  unfold usable_top, raised_top; cbn [bit_and on_flags].
  destruct (double_of 0 0 <? high)%double, (high <? MIN_RATE)%double; cbn [andb];
    intros nonzero tiny;
    [apply proj1 in tiny; specialize (tiny eq_refl) | assert (~ high < MIN_RATE)
      by now rewrite <- tiny
    | assert (~ double_of 0 0 < high) by now rewrite <- nonzero ..]; repeat split; auto; lra. }
fill_in MIN_RATE; split; [easy | split; [lra|]]; unfold is_narrow, gap; cbn [bottom true_rate top].
apply (Rmult_le_compat_r scale) in close; [|lra].
repeat split; try apply Rmult_le_compat_r; try apply Rmult_le_pos; lra.
Qed.

Definition sum_of (part : rate -> R) (rates : list rate) :=
  fold_right (fun a sum => part a + sum) 0 rates.

(* The kernel has added up the tops with at most [roundings] roundings, and also the gaps. *)
Definition added_up (roundings : Z) (rates : list rate) (total width : double) : Prop :=
  Forall is_narrow rates /\ (Z.of_nat (length rates) <= 2 ^ 40)%Z /\ (roundings <= 2 ^ 40)%Z /\
  summed roundings total (sum_of top rates) /\ summed (2 ^ 40) width (sum_of gap rates).

Definition gamma_of (roundings : Z) := 1.001 * (IZR roundings * u).

Definition estimates gamma (total width : double) (lambda : R) : Prop :=
  finite total /\ finite width /\ / 2 ^ 400 <= total <= 2 ^ 800 /\ 0 <= width <= total / 1024 /\
  Rabs (total - lambda) <= gamma * total + 9 / 8 * width.

Lemma total_in_range total : in_range total = true -> finite total /\ / 2 ^ 400 <= total <= 2 ^ 800.
Proof.
intros [low high]%andb_prop; evaluate MIN_TOTAL; evaluate MAX_TOTAL.
assert (fits : finite total).
{ destruct total as [|[]| |]; try reflexivity; exfalso; revert low high; now vm_compute. }
apply at_most_value in low, high; auto; split; [easy | lra].
Qed.

Lemma sums_of_narrow rates : Forall is_narrow rates ->
  0 <= sum_of true_rate rates <= sum_of top rates /\
  sum_of top rates - sum_of true_rate rates <= sum_of gap rates /\
  sum_of gap rates <= / 2 ^ 35 * sum_of top rates + / 2 ^ 499 * INR (length rates).
Proof.
induction 1 as [|a rates narrow _ IH]; cbn [sum_of fold_right length]; [simpl INR; lra|].
rewrite S_INR; unfold is_narrow, sum_of in *; unfold gap at 1 3; unfold gap in narrow; lra.
Qed.

Lemma sum_of_parts part count rates :
  sum_of part rates = sum_of part (firstn count rates) + sum_of part (skipn count rates).
Proof.
revert rates; induction count as [|count IH]; intros [|a rates]; simpl; rewrite 1?IH; ring.
Qed.

Section Sums.
Variables (roundings : Z) (rates : list rate) (total width : double).
Hypothesis added : added_up roundings rates total width.

Lemma roundings_are_few : 0 <= IZR roundings * u <= / 8192.
Proof using All.
destruct added as (_ & _ & few & sum & _); apply few_roundings; now apply summed_error in sum.
Qed.

(* [ENS-2] [STATUS-1] *)
Theorem zero_total_is_absorption : finite total -> value total = 0 -> sum_of true_rate rates = 0.
Proof using All.
intros fits zero; pose proof roundings_are_few;
  destruct added as (?%sums_of_narrow & _ & few & sum & _).
apply sum_error in sum as (_ & ? & ?%Rabs_le_inv); auto; nra.
Qed.

Hypothesis usual : in_range total = true.

Lemma total_and_width : finite width /\ 0 <= width <= total / 1024 /\
  sum_of gap rates <= 9 / 8 * width /\ sum_of top rates <= 1.0005 * total.
Proof using All.
pose proof roundings_are_few; destruct (total_in_range _ usual) as [fits range].
destruct added as (?%sums_of_narrow & count%IZR_le & few & tops & gaps).
rewrite <- INR_IZR_INZ in count; apply sum_error in tops as (_ & ? & ?%Rabs_le_inv); auto.
assert (IZR roundings * u * sum_of top rates <= / 8192 * sum_of top rates)
  by (apply Rmult_le_compat_r; lra).
assert (sum_of top rates <= 1.0005 * total) by lra.
assert (/ 2 ^ 499 * INR (length rates) <= u * total)
  by (clear - count range; simpl (2 ^ 40)%Z in *; lra).
assert (sum_of gap rates <= total / 2048) by (clear count; lra); clear count.
simpl (2 ^ 40)%Z in *; apply sum_error in gaps as (? & ? & ?%Rabs_le_inv); [| easy | right; lra].
repeat split; auto; lra.
Qed.

Lemma partial_sum_error count partial :
  summed roundings partial (sum_of top (firstn count rates)) ->
  finite partial /\
  Rabs (partial - sum_of true_rate (firstn count rates))
    <= gamma_of roundings * total + 9 / 8 * width.
Proof using All.
intros sum; pose proof roundings_are_few; destruct (total_in_range _ usual) as [_ range].
destruct total_and_width as (_ & _ & gaps & tops), added as (narrow & _ & few & _).
rewrite (sum_of_parts gap count) in gaps; rewrite (sum_of_parts top count) in tops;
rewrite <- (firstn_skipn count) in narrow.
apply Forall_app in narrow as [?%sums_of_narrow ?%sums_of_narrow].
apply sum_error in sum as (? & ? & ?%Rabs_le_inv); [| easy | right; lra].
assert (IZR roundings * u * sum_of top (firstn count rates) <= IZR roundings * u * (1.0005 * total))
  by (apply Rmult_le_compat_l; lra).
assert (0 <= IZR roundings * u * total) by (apply Rmult_le_pos; lra).
split; [easy | unfold gamma_of; apply Rabs_le; lra].
Qed.

(* [ENS-2] [STEP-1] *)
Theorem total_error : estimates (gamma_of roundings) total width (sum_of true_rate rates).
Proof using All.
destruct (total_in_range _ usual), total_and_width as (? & ? & _).
repeat split; try tauto; rewrite <- (firstn_all rates) at 1.
apply partial_sum_error; rewrite firstn_all; apply added.
Qed.

End Sums.
