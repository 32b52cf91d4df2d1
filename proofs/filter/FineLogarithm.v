(* The fine clock's logarithm is within 256 u^2 of the true one, relatively. *)
From Coq Require Import Reals ZArith List Lia Lra Psatz.
From Flocq Require Import Core.
From Coquelicot Require Import Rcomplements.
From Ssaref.times Require Import Atanh.
From Ssaref.times Require NegativeLog.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Reduction Logarithm Pairs.
Local Open Scope R_scope.

Fixpoint coefficients (terms : nat) : list R :=
  match terms with O => nil | S k => 2 / IZR (2 * Z.of_nat k + 1) :: coefficients k end.

Definition polynomial z terms first := fold_left (fun sum c => sum * z + c) terms first.

Lemma polynomial_is_series s k first :
  s * polynomial (s * s) (coefficients k) first = first * s * (s * s) ^ k + series k s.
Proof.
revert first; induction k as [|k IH]; intros first; [cbn; ring|].
unfold polynomial in *; cbn [coefficients fold_left series]; rewrite IH.
rewrite plus_IZR, mult_IZR, <- INR_IZR_INZ, <- !tech_pow_Rmult, pow_sqr.
pose proof (pos_INR k); field; lra.
Qed.

Lemma fine_series_is_near s : Rabs s <= 0.171574 ->
  within (s * polynomial (s * s) (coefficients 20) 0 - log_ratio s) (u * u * Rabs s).
Proof.
assert (positive : forall s, 0 <= s <= 0.171574 ->
          within (s * polynomial (s * s) (coefficients 20) 0 - log_ratio s) (u * u * s)).
{ clear; intros s small; assert (square : 0 <= s * s <= 0.029438) by nra.
  assert (factor : within (/ (1 - s * s)) 1.031).
  { rewrite <- (Rmult_1_l (/ _)); split; [apply Rle_div_r | apply Rle_div_l]; lra. }
  assert (power : within ((s * s) ^ 20) (19.6 * u * u)).
  { generalize (pow_le _ 20 (proj1 square)) (pow_incr _ _ 20 square); generalize ((s * s) ^ 20).
    intros; lra. }
  rewrite polynomial_is_series; generalize (series_tail 20 s ltac:(lra)).
  rewrite <- (tech_pow_Rmult s (2 * 20)), pow_sqr, (INR_IZR_INZ 20);
    cbn [Z.of_nat Pos.of_succ_nat Pos.succ].
  generalize (product_within (b := s) (y := s) (product_within factor power) ltac:(lra)).
  generalize ((s * s) ^ 20); intros; lra. }
intros small; destruct (Rle_dec 0 s).
- rewrite Rabs_pos_eq in * by easy; now apply positive.
- rewrite Rabs_left in * by lra; specialize (positive (- s)).
  replace (- s * - s) with (s * s) in positive by ring.
  replace (log_ratio (- s)) with (- log_ratio s) in positive
    by (unfold log_ratio, Rminus; rewrite Ropp_involutive; ring).
  lra.
Qed.

Lemma stored_coefficients : Forall2 (holds 2 2 2) FINE_SERIES (coefficients 20).
Proof.
cbv -[holds double_of IZR Rdiv]; repeat (apply Forall2_cons || apply Forall2_nil);
  match goal with |- holds _ _ _ (?high, ?low) _ => evaluate high; evaluate low end;
  unfold holds; cbn [fst snd]; (do 2 (split; [assumption|])); lra.
Qed.

Lemma stored_fine_ln2 : holds 0.694 0.3 0.3 (constant LN2 LN2_REST) (ln 2).
Proof.
eassert (enclosed : NegativeLog.falls_short 120 _ _ (ln (Enclosures.ratio 2 1)))
  by (apply (NegativeLog.log_series_sound 50); [lia .. | vm_compute; reflexivity]).
unfold NegativeLog.falls_short, Enclosures.ratio in enclosed; rewrite Rdiv_1 in enclosed;
  simpl in enclosed.
evaluate LN2; evaluate LN2_REST; unfold holds, constant, everywhere; cbn [fst snd].
do 2 (split; [assumption|]); lra.
Qed.

Lemma fine_horner square z pairs terms : holds 0.03 0.9 14 square z ->
  Forall2 (holds 2 2 2) pairs terms -> forall first exact, holds 2.1 2.2 52 first exact ->
  holds 2.1 2.2 52 (for_each pairs first (fun '(high, low) sum =>
    add_pairs (multiply sum square) (constant high low))) (polynomial z terms exact).
Proof.
intros squared; induction 1 as [|[high low] c pairs terms stored _ IH]; intros first exact before;
  [easy | apply IH].
pose proof (product_holds before squared ltac:(right; lra) ltac:(lra)) as product.
destruct (sum_holds product stored) as [_ sum]; [unfold fits; lra | lra |].
loosen sum; lra.
Qed.

Lemma fine_quotient f : reduced f -> let s := (f - 1) / (f + 1) in
  holds (Rabs s) (14 * Rabs s) (80 * Rabs s)
        (divide ((f - double_of 1 0)%double, nought) (two_sum f (double_of 1 0))) s.
Proof.
intros is_reduced s; destruct (quotient_is_near f is_reduced) as (_ & _ & small & apart).
destruct (offset_is_exact f is_reduced) as [f_top top], is_reduced as (ff & range & _).
fold s in small, apart; evaluate (double_of 1 0); pose proof (Rabs_pos s).
assert (size : Rabs s <= Rabs s * (f + 1) <= 3 * Rabs s) by nra.
assert (zero : s = 0 -> Rabs s = 0) by (intros ->; apply Rabs_R0).
replace (80 * _) with ((0 + 1.01 * 0 + 80) * Rabs s) by lra; apply quotient_holds with (f + 1);
  [| | unfold moderate; lra | unfold moderate; lra | lra].
- pose proof (holds_exactly _ f_top) as exact; rewrite top in exact.
  replace (f - 1) with (s * (f + 1)) in exact by (unfold s; field; lra).
  rewrite Rabs_mult, (Rabs_pos_eq (f + 1)) in exact by lra; loosen exact; lra.
- generalize (two_sum_within 2 (f + 1) f (double_of 1 0) ltac:(unfold fits; lra) ff ltac:(easy)
    ltac:(lra)); destruct two_sum.
  intros (? & ? & _ & ? & ?); repeat split; cbn [fst snd]; auto; lra.
Qed.

(* [ENS-2] *)
Theorem fine_logarithm_error x : finite x -> / 2 ^ 1022 <= x ->
  holds (Rabs (ln x)) (9 * Rabs (ln x)) (256 * Rabs (ln x)) (fine_log x) (ln x).
Proof.
intros fx normal.
destruct (log_reduces x fx normal) as (k & n & f & parts & is_reduced & [fk k_is] & range & x_is).
unfold fine_log, everywhere; rewrite parts, x_is; clear x_is parts normal.
pose proof (fine_quotient f is_reduced) as quotient; cbv zeta in quotient.
destruct (quotient_is_near f is_reduced) as (_ & _ & small & apart), is_reduced as (_ & ? & _).
rewrite ln_mult, bpow_exp, ln_exp by (apply bpow_gt_0 || lra); change (IZR radix2) with 2.
replace (ln f) with (log_ratio ((f - 1) / (f + 1))) by (rewrite log_ratio_of, Rdiv_1; lra).
set (s := (f - 1) / (f + 1)) in *; set (pair := divide _ _) in *; clearbody s pair.
pose proof (Rabs_pos s); assert (size : Rabs s = 0 \/ u / 4 <= Rabs s)
  by (destruct apart as [-> | ?]; [left; apply Rabs_R0 | now right]); clear apart.
assert (squared : holds 0.03 0.9 14 (multiply pair pair) (s * s)).
{ assert (wide : holds 0.1716 (14 * 0.1716) (80 * 0.1716) pair s) by (loosen quotient; lra).
  pose proof (product_holds wide wide ltac:(right; lra) ltac:(lra)) as product.
  loosen product; lra. }
pose proof (fine_horner _ _ _ _ squared stored_coefficients (nought, nought) 0) as horner.
specialize (horner ltac:(destruct nought_value; repeat split; cbn [fst snd]; auto; lra)).
pose proof (product_holds quotient horner ltac:(unfold moderate; lra) ltac:(lra))
  as fraction.
pose proof (holds_exactly k fk) as power; rewrite k_is in power.
apply IZR_le in range; rewrite abs_IZR in range; pose proof (Rabs_pos (IZR n)).
assert (whole : Rabs (IZR n) = 0 \/ 1 <= Rabs (IZR n))
  by (destruct (whole_is_apart n) as [-> | ?]; [left; apply Rabs_R0 | now right]).
pose proof (product_holds power stored_fine_ln2 ltac:(unfold moderate; lra)
  ltac:(lra)) as multiple.
destruct (sum_holds multiple fraction) as [_ (f_high & f_low & _ & low & error)];
  [unfold fits; lra | lra |].
split; [exact f_high | split; [exact f_low | split; [apply within_itself|]]].
set (sum := add_pairs _ _) in low, error; change (add_pairs _ _) with sum; clearbody sum.
pose proof (fine_series_is_near s small); destruct (series_is_near s small) as [_ ?].
assert (0.693 * Rabs (IZR n) <= Rabs (IZR n * ln 2))
  by (destruct stored_ln2; rewrite Rabs_mult, (Rabs_pos_eq (ln 2)) by lra; nra).
assert (Rabs (IZR n * ln 2) <= Rabs (IZR n * ln 2 + log_ratio s) + Rabs (log_ratio s) /\
        Rabs (log_ratio s) <= Rabs (IZR n * ln 2 + log_ratio s) + 0.694 * Rabs (IZR n)).
{ pose proof (holds_size multiple) as bounded%Rabs_le; revert bounded.
  generalize (Rabs (IZR n)); clear; intros; split_Rabs; lra. }
clear size; lra.
Qed.
