(* ln((1 + z)/(1 - z)) = 2z + 2z^3/3 + 2z^5/5 + ..., with a bound on what a partial sum leaves out.
   The exact engine and the fast kernel both take their logarithms from this series. *)
From Coq Require Import Reals Lra Psatz.
From Coquelicot Require Import Rcomplements Hierarchy Derive AutoDerive.
Local Open Scope R_scope.

Definition log_ratio (z : R) : R := ln (1 + z) - ln (1 - z).

Fixpoint series (terms : nat) (z : R) : R :=
  match terms with O => 0 | S k => series k z + 2 * z ^ S (2 * k) / (2 * INR k + 1) end.

Lemma log_ratio_of top bottom : 0 < top -> 0 < bottom ->
  log_ratio ((top - bottom) / (top + bottom)) = ln (top / bottom).
Proof.
intros; unfold log_ratio.
replace (1 + _) with (2 * top / (top + bottom)) by (field; lra).
replace (1 - _) with (2 * bottom / (top + bottom)) by (field; lra).
rewrite <- ln_div by (apply Rdiv_lt_0_compat; lra). f_equal; field; lra.
Qed.

Lemma term_slope k z : is_derive (fun z => 2 * z ^ S (2 * k) / (2 * INR k + 1)) z (2 * z ^ (2 * k)).
Proof.
pose proof (pos_INR k); assert (odd : INR (S (2 * k)) = 2 * INR k + 1).
{ rewrite S_INR, mult_INR; simpl; lra. }
rewrite <- odd in *; generalize dependent (2 * k)%nat; intros n odd.
pose proof (is_derive_pow (fun z => z) (S n) z 1 (is_derive_id z)) as power.
apply (is_derive_scal _ _ (2 / INR (S n))) in power.
replace (2 * z ^ n) with (2 / INR (S n) * (INR (S n) * 1 * z ^ n)) by (field; lra).
revert power; apply is_derive_ext; intros t; cbn -[INR]; field; lra.
Qed.

Lemma tail_slope k z : -1 < z < 1 ->
  is_derive (fun z => log_ratio z - series k z) z (2 * z ^ (2 * k) / (1 - z * z)).
Proof.
intros inside; induction k as [|k IH].
- unfold log_ratio; simpl; auto_derive; [lra | field; nra].
- replace (2 * _ / _) with (2 * z ^ (2 * k) / (1 - z * z) - 2 * z ^ (2 * k))
    by (rewrite !pow_mult; simpl; field; nra).
  generalize (is_derive_minus _ _ _ _ _ IH (term_slope k z)); apply is_derive_ext.
  intros t; cbn -[Nat.mul]; lra.
Qed.

Lemma rises f slope z : 0 <= z -> f 0 = 0 ->
  (forall t, 0 <= t <= z -> is_derive f t (slope t) /\ 0 <= slope t) -> 0 <= f z.
Proof.
intros [positive | <-] start slopes; [|lra].
destruct (MVT_cor2 f slope 0 z positive) as [t [rise between]].
- intros t inside; now apply is_derive_Reals, slopes.
- destruct (slopes t); nra.
Qed.

Lemma series_tail k z : 0 <= z < 1 ->
  0 <= log_ratio z - series k z <= / (1 - z * z) * (2 * z ^ S (2 * k) / (2 * INR k + 1)).
Proof.
intros inside.
assert (start : log_ratio 0 - series k 0 = 0).
{ unfold log_ratio; rewrite Rplus_0_r, Rminus_0_r; induction k; simpl; lra. }
split; [|apply Rminus_le_0].
- apply (rises (fun t => log_ratio t - series k t) (fun t => 2 * t ^ (2 * k) / (1 - t * t)));
    try lra.
  intros t within; split; [apply tail_slope; lra|].
  pose proof (pow_le t (2 * k)); apply Rdiv_le_0_compat; nra.
- apply (rises (fun t => / (1 - z * z) * (2 * t ^ S (2 * k) / (2 * INR k + 1))
                         - (log_ratio t - series k t))
               (fun t => / (1 - z * z) * (2 * t ^ (2 * k)) - 2 * t ^ (2 * k) / (1 - t * t)));
    [lra | rewrite start; simpl; lra |].
  intros t within; split.
  + apply @is_derive_minus; [apply is_derive_scal, term_slope | apply tail_slope; lra].
  + assert (0 <= t ^ (2 * k)) by now apply pow_le.
    assert (/ (1 - t * t) <= / (1 - z * z)) by (apply Rinv_le_contravar; nra). nra.
Qed.
