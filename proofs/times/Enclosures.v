(* The shipped arithmetic on enclosures is sound, for integers of any size. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Zaux Raux.
From Ssaref.times Require Import Integers ShippedEnclosures.
Local Open Scope R_scope.

Notation "'two_to' exponent" := (bpow radix2 exponent) (at level 10, exponent at level 9).

Definition encloses (bounds : Enclosure) (x : R) : Prop :=
  let '(low, high, exponent) := bounds in
  IZR low * two_to exponent <= x <= IZR high * two_to exponent.

Definition ratio (numerator denominator : Z) : R := IZR numerator / IZR denominator.

Definition is_sign (sign : Z) (x : R) : Prop :=
  (sign = -1)%Z /\ x < 0 \/ (sign = 0)%Z /\ x = 0 \/ (sign = 1)%Z /\ 0 < x.

Lemma floor_division a b : (0 < b)%Z -> IZR (a / b) <= ratio a b <= IZR (a / b) + 1 - / IZR b.
Proof.
intros positive; assert (0 < IZR b) by now apply IZR_lt.
assert (0 <= IZR (a mod b) <= IZR b - 1).
{ rewrite <- minus_IZR; pose proof (Z.mod_pos_bound a b); split; apply IZR_le; lia. }
unfold ratio; rewrite (Z.div_mod a b) at 2 3 by lia; rewrite plus_IZR, mult_IZR.
split; apply Rmult_le_reg_r with (IZR b); auto; field_simplify; lra.
Qed.

Lemma floor_bounds a b : (0 < b)%Z -> IZR (a / b) <= ratio a b < IZR (a / b) + 1.
Proof.
intros positive; pose proof (floor_division a b positive).
assert (0 < / IZR b) by now apply Rinv_0_lt_compat, IZR_lt. lra.
Qed.

Lemma shift_left a shift : (0 <= shift)%Z -> IZR (Z.shiftl a shift) = IZR a * two_to shift.
Proof. intros; now rewrite Z.shiftl_mul_pow2, mult_IZR, (IZR_Zpower radix2). Qed.

Lemma shift_right a fine coarse : (fine <= coarse)%Z ->
  IZR (Z.shiftr a (coarse - fine)) * two_to coarse <= IZR a * two_to fine.
Proof.
intros order; rewrite Z.shiftr_div_pow2 by lia.
replace coarse with (coarse - fine + fine)%Z at 2 by lia.
rewrite bpow_plus, <- Rmult_assoc, <- (IZR_Zpower radix2), <- mult_IZR by lia.
apply Rmult_le_compat_r; [apply bpow_ge_0|].
apply IZR_le; rewrite Z.mul_comm; apply Z.mul_div_le, Z.pow_pos_nonneg; lia.
Qed.

Lemma shifted_exact numerator denominator shift : (0 < denominator)%Z ->
  let (top, bottom) := shifted numerator denominator shift in
  (0 < bottom)%Z /\ ratio top bottom = ratio numerator denominator * two_to shift.
Proof.
intros positive; assert (0 < IZR denominator) by now apply IZR_lt.
pose proof (bpow_gt_0 radix2 shift); pose proof (bpow_gt_0 radix2 (- shift)).
unfold shifted, ratio; destruct (Z.ltb_spec 0 shift); split; auto;
  try apply lt_IZR; rewrite shift_left by lia; [| nra | rewrite bpow_opp]; field; lra.
Qed.

Lemma opposite_powers exponent x : x * two_to (- exponent) * two_to exponent = x.
Proof. rewrite bpow_opp; field; apply Rgt_not_eq, bpow_gt_0. Qed.

Lemma zero_encloses x : encloses ZERO x <-> x = 0.
Proof. simpl; lra. Qed.

Lemma negate_encloses bounds x : encloses bounds x -> encloses (negate bounds) (- x).
Proof. destruct bounds as [[low high] exponent]; simpl; rewrite !opp_IZR; lra. Qed.

(* [EXACT-1] *)
Theorem ratio_enclosed numerator denominator bits : (0 < denominator)%Z ->
  encloses (enclose_ratio numerator denominator bits) (ratio numerator denominator).
Proof.
intros positive; unfold enclose_ratio, equal, equal_integers.
destruct (Z.eqb_spec numerator 0) as [-> | _]; [apply zero_encloses; unfold ratio; lra|].
set (exponent := (_ - bits)%Z); generalize (shifted_exact numerator _ (- exponent) positive).
destruct shifted as [top bottom]; intros [bottom_positive exact]; simpl.
rewrite <- (opposite_powers exponent (ratio _ _)), <- exact.
pose proof (floor_bounds top bottom bottom_positive).
split; apply Rmult_le_compat_r; try apply bpow_ge_0; [lra|].
rewrite plus_IZR; destruct (Z.ltb_spec 0 (top mod bottom)); simpl; [lra|].
assert (divides : top = (bottom * (top / bottom))%Z) by (Z.div_mod_to_equations; lia).
rewrite divides at 1; unfold ratio; rewrite mult_IZR; right; field.
now apply Rgt_not_eq, IZR_lt.
Qed.

(* [EXACT-1] *)
Theorem product_enclosed bounds x numerator denominator :
  (0 <= numerator)%Z -> (0 < denominator)%Z -> encloses bounds x ->
  encloses (scale bounds numerator denominator) (x * ratio numerator denominator).
Proof.
destruct bounds as [[low high] exponent]; intros not_negative positive inside; unfold scale.
set (shift := (bit_length _ - _)%Z); generalize (shifted_exact numerator _ shift positive).
destruct shifted as [top bottom]; intros [bottom_positive exact]; simpl in *.
assert (factor : 0 <= ratio numerator denominator).
{ apply Rmult_le_pos; [now apply IZR_le | now apply Rlt_le, Rinv_0_lt_compat, IZR_lt]. }
assert (scaled : forall n, ratio (n * top) bottom * two_to (exponent - shift)
                           = IZR n * two_to exponent * ratio numerator denominator).
{ intros n; replace (ratio (n * top) bottom) with (IZR n * ratio top bottom)
    by (unfold ratio; rewrite mult_IZR; lra).
  unfold Z.sub; rewrite exact, bpow_plus, bpow_opp; field; apply Rgt_not_eq, bpow_gt_0. }
pose proof (floor_bounds (low * top) bottom bottom_positive).
pose proof (floor_bounds (high * top) bottom bottom_positive).
pose proof (bpow_gt_0 radix2 (exponent - shift)); rewrite plus_IZR; split.
- apply Rle_trans with (ratio (low * top) bottom * two_to (exponent - shift)); [|rewrite scaled];
    apply Rmult_le_compat_r; lra.
- apply Rle_trans with (ratio (high * top) bottom * two_to (exponent - shift)); [rewrite scaled|];
    apply Rmult_le_compat_r; lra.
Qed.

Lemma equal_to_zero (bounds : Enclosure) x : equal bounds ZERO = true -> encloses bounds x -> x = 0.
Proof.
destruct bounds as [[low high] exponent]; unfold equal, equal_triples; cbn.
rewrite !andb_true_iff, !Z.eqb_eq; intros [[-> ->] _]; lra.
Qed.

(* [EXACT-1] *)
Theorem sum_enclosed first second x y :
  encloses first x -> encloses second y -> encloses (add first second) (x + y).
Proof.
intros has_x has_y; unfold add.
destruct (equal first ZERO) eqn:first_zero; cbn [orb].
{ now rewrite (equal_to_zero first x), Rplus_0_l. }
destruct (equal second ZERO) eqn:second_zero.
{ now rewrite (equal_to_zero second y), Rplus_0_r. }
destruct first as [[low high] unit], second as [[low' high'] unit']; cbn in *.
destruct (Z.ltb_spec unit unit') as [order | order]; cbn; rewrite plus_IZR, minus_IZR.
- apply Z.lt_le_incl in order.
  generalize (shift_right low _ _ order) (shift_right (- high) _ _ order); rewrite opp_IZR; lra.
- generalize (shift_right low' _ _ order) (shift_right (- high') _ _ order); rewrite opp_IZR; lra.
Qed.

(* [EXACT-1] *)
Theorem comparison_sound bounds x numerator denominator sign :
  (0 < denominator)%Z -> encloses bounds x ->
  compare bounds numerator denominator = Some sign ->
  is_sign sign (x - ratio numerator denominator).
Proof.
destruct bounds as [[low high] exponent]; intros positive inside; unfold compare.
generalize (shifted_exact numerator _ (- exponent) positive).
destruct shifted as [top bottom]; intros [bottom_positive exact]; simpl in inside.
rewrite <- (opposite_powers exponent (ratio _ _)), <- exact.
apply IZR_lt in bottom_positive; pose proof (bpow_gt_0 radix2 exponent).
assert (whole : IZR top = ratio top bottom * IZR bottom) by (unfold ratio; field; lra).
unfold is_sign, equal, equal_integers.
destruct (Z.ltb_spec (high * bottom) top) as [below | not_below].
{ intros [= <-]; left; split; auto; apply IZR_lt in below; rewrite mult_IZR in below.
  assert (IZR high < ratio top bottom) by nra. nra. }
destruct (Z.ltb_spec top (low * bottom)) as [above | not_above].
{ intros [= <-]; right; right; split; auto; apply IZR_lt in above; rewrite mult_IZR in above.
  assert (ratio top bottom < IZR low) by nra. nra. }
destruct (Z.eqb_spec low high) as [-> | _]; intros [= <-]; right; left; split; auto.
apply IZR_le in not_below, not_above; rewrite mult_IZR in *.
replace (ratio top bottom) with (IZR high) by nra. lra.
Qed.

(* [EXACT-1] *)
Theorem comparison_of_two_sound first second x y sign :
  encloses first x -> encloses second y -> compare_two first second = Some sign ->
  is_sign sign (x - y).
Proof.
intros has_x has_y answer; replace (x - y) with (x + - y - ratio 0 1) by (unfold ratio; lra).
eapply comparison_sound, answer; [lia|]. now apply sum_enclosed, negate_encloses.
Qed.
