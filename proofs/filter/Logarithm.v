(* The kernel's logarithm is within its stated relative error, for every positive normal double. *)
From Coq Require Import Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core.
From Coquelicot Require Import Rcomplements.
From Ssaref.times Require Import Atanh.
From Ssaref.times Require NegativeLog.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Reduction.
Local Open Scope R_scope.

(* The series of 2 atanh(s)/s after its first term, divided by z = s^2. *)
Definition later_terms z :=
  (((((((2/19 * z + 2/17) * z + 2/15) * z + 2/13) * z + 2/11) * z + 2/9) * z + 2/7) * z + 2/5) * z
  + 2/3.

Lemma series_is_near s : Rabs s <= 0.171574 ->
  near (0.23 * u) (s * (later_terms (s * s) * (s * s) + 2)) (log_ratio s) /\
  2 * Rabs s <= Rabs (log_ratio s) <= 0.347.
Proof.
assert (positive : forall s, 0 <= s <= 0.171574 -> 2 * s <= log_ratio s <= 0.347 /\
          0 <= log_ratio s - s * (later_terms (s * s) * (s * s) + 2) <= 0.46 * u * s).
{ clear; intros s small; assert (square : 0 <= s * s <= 0.029438) by nra.
  assert (factor : 0 <= / (1 - s * s) <= 1.031).
  { rewrite <- (Rmult_1_l (/ _)); split; [apply Rdiv_le_0_compat | apply Rle_div_l]; lra. }
  assert (bounded : forall k, 0 <= / (1 - s * s) * s ^ (2 * k) <= 1.031 * 0.029438 ^ k).
  { intros k; rewrite pow_sqr; pose proof (pow_le _ k (proj1 square)).
    split; [nra | apply Rmult_le_compat; try lra; now apply pow_incr]. }
  split.
  - generalize (series_tail 1 s ltac:(lra)) (bounded 1%nat); simpl; clear - small.
    generalize (/ (1 - s * s)); intros; split; [lra|]. nra.
  - replace (s * (_ + 2)) with (series 10 s) by (unfold later_terms; simpl; field).
    generalize (series_tail 10 s ltac:(lra)) (bounded 10%nat); clear - small.
    replace (INR 10) with 10 by (simpl; lra); change (s ^ S (2 * 10)) with (s * s ^ (2 * 10)).
    generalize (/ (1 - s * s)) (s ^ (2 * 10)) (series 10 s); intros; split; [lra|]. nra. }
intros small; unfold near; destruct (Rle_dec 0 s).
- specialize (positive s); split_Rabs; lra.
- specialize (positive (- s)); replace (- s * - s) with (s * s) in positive by ring.
  replace (log_ratio (- s)) with (- log_ratio s) in positive
    by (unfold log_ratio, Rminus; rewrite Ropp_involutive; ring).
  split_Rabs; lra.
Qed.

(* The true ln 2 comes from the exact engine's series, which is proved sound. *)
Lemma stored_ln2 : Rabs (LN2 - ln 2) <= 0.215 * u /\ 0.693 <= ln 2 <= 0.694.
Proof.
eassert (enclosed : NegativeLog.falls_short 66 _ _ (ln (Enclosures.ratio 2 1)))
  by (apply (NegativeLog.log_series_sound 30); [lia .. | vm_compute; reflexivity]).
unfold NegativeLog.falls_short, Enclosures.ratio in enclosed; rewrite Rdiv_1 in enclosed;
  simpl in enclosed.
evaluate LN2; split; [apply Rabs_le|]; lra.
Qed.

Section Horner.
Variables (z : double) (exact_z : R).
Hypotheses (z_finite : finite z) (z_small : 0 <= exact_z <= 0.0295).
Hypotheses (z_close : Rabs (z - exact_z) <= 0.16 * u).

Definition close (h : double) (exact : R) :=
  finite h /\ Rabs (h - exact) <= 2 * u /\ 0 <= exact <= 0.7.

Lemma horner_product h exact : close h exact ->
  Rabs (h * z - exact * exact_z) <= 0.18 * u /\ 0 <= exact * exact_z <= 0.021.
Proof using z_small z_close.
intros (_ & error%Rabs_le_inv & size); apply Rabs_le_inv in z_close; split; [|nra].
replace (_ - _) with ((h - exact) * z + exact * (z - exact_z)) by ring.
eapply Rle_trans; [apply Rabs_triang|]; apply Rle_trans with (2 * u * 0.03 + 0.7 * (0.16 * u));
  [|lra].
rewrite !Rabs_mult; apply Rplus_le_compat; apply Rmult_le_compat; try apply Rabs_pos; apply Rabs_le;
  lra.
Qed.

Lemma horner_step h exact c exact_c : close h exact ->
  finite c /\ Rabs (c - exact_c) <= u /\ 0 <= exact_c <= 2 / 3 ->
  close (fma h z c) (exact * exact_z + exact_c).
Proof using All.
intros before (fc & stored%Rabs_le_inv & size); negligible_beside 1.
destruct (horner_product _ _ before) as [error%Rabs_le_inv small], before as [fh _].
destruct (absolute_result _ _ 0.7 (fma_result h z c fh z_finite fc)) as [? rounding%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
split; [easy | split; [apply Rabs_le|]; lra].
Qed.

Ltac coefficient :=
  match goal with |- finite ?c /\ _ => evaluate c; split; [easy | split; [apply Rabs_le|]; lra] end.

Lemma horner_is_near : let exact := later_terms exact_z * exact_z + 2 in
  finite (horner ATANH_SERIES z) /\ near (1.11 * u) (horner ATANH_SERIES z) exact /\
    2 <= exact <= 2.021.
Proof using All.
let unrolled := eval cbv -[fma double_of] in (horner ATANH_SERIES z) in
  change (horner ATANH_SERIES z) with unrolled.
match goal with |- context [finite (fma ?inner z ?last)] => set (h := inner); set (two := last) end.
assert (before : close h (later_terms exact_z)).
{ unfold h, later_terms; do 8 (apply horner_step; [|coefficient]); unfold close; coefficient. }
evaluate two; clearbody h two; negligible_beside 1.
destruct (horner_product _ _ before) as [error%Rabs_le_inv small], before as [fh _].
destruct (absolute_result _ _ 2.03 (fma_result h z two fh z_finite ltac:(easy)))
  as [? rounding%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
split; [easy | split; [apply near_positive|]; lra].
Qed.

End Horner.

Lemma offset_is_exact f : reduced f ->
  finite (f - double_of 1 0)%double /\ value (f - double_of 1 0)%double = f - 1.
Proof.
intros (ff & range & n & multiple); evaluate (double_of 1 0).
destruct (minus_result f (double_of 1 0)) as [? ->]; auto; [apply Rabs_le; lra | split; [easy|]].
assert (offset : f - 1 = IZR (n - 2 ^ 53) * u) by (rewrite minus_IZR; simpl; lra).
replace (value (double_of 1 0)) with 1 by lra; rewrite offset; apply (rounded_exact _ (-53));
  [|easy].
apply lt_IZR; rewrite abs_IZR; apply Rabs_def1; simpl (2 ^ 53)%Z in *; lra.
Qed.

(* s = (f - 1)/(f + 1) takes two roundings. It is 0 or at least 2^-55, so it cannot underflow. *)
Lemma quotient_is_near f : reduced f ->
  let s := true_divide (f - double_of 1 0)%double (f + double_of 1 0)%double in
  let exact := (f - 1) / (f + 1) in
  finite s /\ near (2.001 * u) s exact /\ Rabs exact <= 0.171574 /\
    (exact = 0 \/ u / 4 <= Rabs exact).
Proof.
intros is_reduced s exact; destruct (offset_is_exact f is_reduced) as [f_top top].
destruct is_reduced as (ff & range & n & multiple); evaluate (double_of 1 0).
assert (one : value (double_of 1 0) = 1) by lra.
assert (product : exact * (f + 1) = f - 1) by (unfold exact; field; lra).
assert (small : Rabs exact <= 0.171574) by (apply Rabs_le; nra).
assert (offset : f - 1 = IZR (n - 2 ^ 53) * u) by (rewrite minus_IZR; simpl; lra).
assert (apart : exact = 0 \/ u / 4 <= Rabs exact).
{ destruct (Z.lt_total (n - 2 ^ 53) 0) as [sign | [sign | sign]]; [right | left | right].
  - apply Z.lt_le_pred, IZR_le in sign; simpl Z.pred in sign; split_Rabs; nra.
  - rewrite sign in offset; nra.
  - apply Z.le_succ_l, IZR_le in sign; simpl Z.succ in sign; split_Rabs; nra. }
destruct (positive_sum f (double_of 1 0)) as [_ bottom]; auto; [lra|].
enough (finite s /\ near (2.001 * u) s exact) by tauto.
apply (near_result _ _ _ (1.0001 * u) _
  (divide_result _ (f + double_of 1 0)%double f_top ltac:(lra)));
  [| destruct apart; [now left | right; lra] | lra].
rewrite top, <- product, <- (Rmult_1_r exact) at 1; unfold near.
replace (_ - exact) with (((f + 1) / (f + double_of 1 0)%double - 1) * exact) by (field; lra).
rewrite Rabs_mult; apply Rmult_le_compat_r; [apply Rabs_pos|].
apply Rabs_le_between'; split; [apply Rle_div_r | apply Rle_div_l]; lra.
Qed.

Lemma fraction_is_near f : reduced f ->
  finite (log_of_fraction f) /\ near (4.4 * u) (log_of_fraction f) (ln f) /\
  Rabs (ln f) <= 0.347 /\ (ln f = 0 \/ u / 2 <= Rabs (ln f)).
Proof.
intros is_reduced; destruct (quotient_is_near f is_reduced) as (fs & s_near & small & apart).
replace (ln f) with (log_ratio ((f - 1) / (f + 1)))
  by (destruct is_reduced as (_ & ? & _); rewrite log_ratio_of, Rdiv_1; lra).
unfold log_of_fraction; set (s := true_divide _ _) in *; set (exact := (f - 1) / (f + 1)) in *.
clearbody s exact; destruct (series_is_near exact small) as [truncation size].
assert (square : 0 <= exact * exact <= 0.0295) by (apply Rabs_le_inv in small; nra).
pose proof (near_product _ _ _ _ _ _ s_near s_near ltac:(lra)) as squared;
  apply near_positive in squared; [|lra].
negligible_beside 1.
destruct (absolute_result _ _ 0.03 (times_result s s fs fs)) as [fz rounding%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
destruct (horner_is_near (s * s)%double _ fz square) as (fh & h_near & h_size);
  [apply Rabs_le; lra|].
set (sum := later_terms _ * _ + 2) in *; clearbody sum.
destruct (near_result (4.12 * u) _ _ _ _ (times_result _ _ fs fh)
            (near_product _ _ _ _ _ _ s_near h_near ltac:(lra))) as [fy y_near]; [|lra|].
{ destruct apart as [-> | ?]; [left; ring | right]; rewrite Rabs_mult, (Rabs_pos_eq sum); nra. }
repeat split; [easy | eapply near_chain; eauto; lra | lra |].
destruct apart as [-> | ?]; [left | right; lra].
unfold log_ratio; rewrite Rplus_0_r, Rminus_0_r; ring.
Qed.

(* [ENS-2] *)
Theorem logarithm_error x : finite x -> / 2 ^ 1022 <= x ->
  finite (log x) /\ Rabs (log x - ln x) <= FUNCTION_ERROR * Rabs (ln x).
Proof.
intros fx normal.
destruct (log_reduces x fx normal) as (k & n & f & parts & is_reduced & [fk k_is] & range & ->).
replace (log x) with (fma k LN2 (log_of_fraction f)) by (unfold log; now rewrite parts).
destruct (fraction_is_near f is_reduced) as (fy & y_near & small & apart).
destruct stored_ln2 as [stored size].
destruct is_reduced as (_ & f_range & _); evaluate LN2; evaluate FUNCTION_ERROR.
rewrite ln_mult, bpow_exp, ln_exp by (apply bpow_gt_0 || lra); change (IZR radix2) with 2.
apply IZR_le in range; rewrite abs_IZR in range.
pose proof (whole_is_apart n) as whole.
assert (multiple : 0.693 * Rabs (IZR n) <= Rabs (IZR n * ln 2) <= 0.694 * Rabs (IZR n)).
{ rewrite Rabs_mult, (Rabs_pos_eq (ln 2)) by lra; pose proof (Rabs_pos (IZR n)); nra. }
assert (drift : Rabs (IZR n * (LN2 - ln 2)) <= 0.215 * u * Rabs (IZR n)).
{ rewrite Rabs_mult; pose proof (Rabs_pos (IZR n)); nra. }
assert (sum : Rabs (IZR n * ln 2) - Rabs (ln f) <= Rabs (IZR n * ln 2 + ln f)
  <= Rabs (IZR n * ln 2) + Rabs (ln f))
  by (clear; split_Rabs; lra).
apply (near_result _ _ _ (5.1 * u) _ (fma_result k LN2 _ fk ltac:(easy) fy)); [| |lra];
  unfold near, ordinary in *.
- replace (_ - _) with (IZR n * (LN2 - ln 2) + (log_of_fraction f - ln f)) by (rewrite k_is; ring).
  eapply Rle_trans; [apply Rabs_triang|].
  destruct whole as [-> | ?]; [rewrite !Rmult_0_l, Rplus_0_l, Rabs_R0;
    pose proof (Rabs_pos (ln f))|]; lra.
- destruct whole as [-> | ?]; [rewrite Rmult_0_l, Rplus_0_l | right]; lra.
Qed.
