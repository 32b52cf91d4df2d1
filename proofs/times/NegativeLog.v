(* The shipped enclosure of -ln v is sound, for every rational v in (0, 1) and every precision. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Zaux Raux.
From Coquelicot Require Import Rcomplements.
From Ssaref.times Require Import Integers ShippedEnclosures Enclosures Atanh.
Local Open Scope R_scope.

(* In units of 2^-places, [low] falls short of x by at most [error]. *)
Definition falls_short (places low error : Z) (x : R) : Prop :=
  IZR low <= x * two_to places <= IZR low + IZR error.

Lemma log_series_sound fuel top bottom places low error :
  (0 < bottom <= top)%Z -> (top <= 2 * bottom)%Z -> (0 <= places)%Z ->
  log_series fuel top bottom places = Some (low, error) ->
  falls_short places low error (ln (ratio top bottom)).
Proof.
intros [positive at_least_one] at_most_two enough; unfold log_series, falls_short.
destruct while as [[[sum power] odd]|] eqn:loop; intros [= <- <-].
set (z := ratio (top - bottom) (top + bottom)); set (unit := two_to places).
assert (0 < unit) by apply bpow_gt_0.
assert (0 < IZR bottom <= IZR top) by auto using IZR_lt, IZR_le.
assert (IZR top <= 2 * IZR bottom) by (rewrite <- mult_IZR; now apply IZR_le).
assert (z_is : z = (IZR top - IZR bottom) / (IZR top + IZR bottom))
  by (unfold z, ratio; now rewrite minus_IZR, plus_IZR).
assert (small : 0 <= z <= 1 / 3).
{ rewrite z_is; split; [apply Rdiv_le_0_compat | apply Rle_div_l]; lra. }
assert (square : 0 <= z * z <= 1 / 9) by nra.
(* After k terms, the power falls short by at most 9/8, and the sum by at most 2k. *)
apply (while_invariant (fun '(sum, power, odd) => exists k, IZR odd = 2 * INR k + 1 /\
    IZR power <= 2 * z ^ S (2 * k) * unit <= IZR power + 9 / 8 /\
    IZR sum <= series k z * unit <= IZR sum + 2 * INR k)) in loop.
- destruct loop as [[k [odd_is [last_power last_sum]]] ended].
  apply negb_false_iff, Z.eqb_eq in ended; subst power.
  unfold ratio; rewrite <- log_ratio_of, <- z_is, plus_IZR, odd_is by lra.
  destruct (series_tail k z) as [tail_low tail_high]; [lra|].
  apply (Rmult_le_compat_r unit) in tail_low, tail_high; try lra.
  enough (/ (1 - z * z) * / (2 * INR k + 1) * (2 * z ^ S (2 * k) * unit) <= 9 / 8 * 1 * (9 / 8))
    by lra.
  pose proof (pos_INR k).
  assert (0 < / (1 - z * z)) by (apply Rinv_0_lt_compat; lra).
  assert (0 < / (2 * INR k + 1)) by (apply Rinv_0_lt_compat; lra).
  apply Rmult_le_compat; try lra; [now apply Rlt_le, Rmult_lt_0_compat|].
  apply Rmult_le_compat; try lra; rewrite <- (Rmult_1_l (/ _)); apply Rle_div_l; lra.
- exists O; set (first := Z.shiftl _ _).
  pose proof (floor_bounds first (top + bottom) ltac:(lia)) as floor.
  replace (ratio first _) with (2 * z * unit) in floor; [cbn -[Z.div]; lra|].
  unfold z, ratio, first, unit; rewrite shift_left, mult_IZR by easy; lra.
- clear loop sum power odd; intros [[sum power] odd] next [k [odd_is [near_power near_sum]]] [= <-].
  exists (S k); pose proof (pos_INR k); rewrite S_INR, !plus_IZR; split; [lra | split].
  + set (product := (power * _)%Z); set (divisor := ((top + bottom) * _)%Z).
    pose proof (floor_bounds product divisor ltac:(unfold divisor; nia)) as floor.
    replace (ratio product divisor) with (IZR power * (z * z)) in floor
      by (unfold z, ratio, product, divisor; rewrite !mult_IZR, plus_IZR; field; lra).
    replace (2 * z ^ _ * unit) with (2 * z ^ S (2 * k) * unit * (z * z))
      by (cbn [pow]; rewrite !pow_mult; cbn [pow]; ring).
    revert near_power; generalize (2 * z ^ S (2 * k) * unit); intros exact near_power.
    clear - floor near_power square; revert floor square; generalize (z * z); intros; nra.
  + pose proof (floor_bounds power odd ltac:(apply lt_IZR; lra)) as floor.
    pose proof (floor_division power odd ltac:(apply lt_IZR; lra)) as tight.
    assert (share : 0 < / IZR odd <= 1).
    { split; [apply Rinv_0_lt_compat | rewrite <- Rinv_1; apply Rinv_le_contravar]; lra. }
    cbn [series]; rewrite <- odd_is; unfold ratio in *.
    revert near_power; generalize (2 * z ^ S (2 * k)); intros exact near_power.
    clear - tight share near_power near_sum; unfold Rdiv in *; nra.
Qed.

Lemma log_of_product a b c d : (0 < a)%Z -> (0 < b)%Z -> (0 < c)%Z -> (0 < d)%Z ->
  ln (ratio a b) = ln (ratio (a * d) (b * c)) + ln (ratio c d).
Proof.
intros ?%IZR_lt ?%IZR_lt ?%IZR_lt ?%IZR_lt; unfold ratio; rewrite !mult_IZR, <- ln_mult.
- f_equal; field; lra.
- apply Rdiv_lt_0_compat; nra.
- now apply Rdiv_lt_0_compat.
Qed.

Lemma log_of_power doublings : (0 <= doublings)%Z ->
  ln (ratio (2 ^ doublings) 1) = IZR doublings * ln (ratio 2 1).
Proof.
intros; unfold ratio; rewrite !Rdiv_1, (IZR_Zpower radix2), bpow_exp by easy; apply ln_exp.
Qed.

(* [EXACT-1] [RAND-2] *)
Theorem negative_log_enclosed fuel numerator denominator bits bounds :
  (0 < numerator < denominator)%Z -> (0 <= bits)%Z ->
  enclose_negative_log fuel numerator denominator bits = Some bounds ->
  encloses bounds (- ln (ratio numerator denominator)).
Proof.
intros inside precision; unfold enclose_negative_log.
set (places := (bits + _ + _)%Z); set (doublings := (_ - 1)%Z).
assert (enough : (0 <= places)%Z).
{ pose proof (bit_length_monotone (denominator - numerator) denominator).
  unfold places, GUARD_BITS; lia. }
assert (reduced : (0 <= doublings /\ 0 < numerator * 2 ^ doublings <= denominator /\
                   denominator <= 2 * (numerator * 2 ^ doublings))%Z).
{ destruct (bit_length_bounds (denominator / numerator)) as [length bounded];
    [apply Z.div_str_pos; lia|].
  replace (bit_length _) with (Z.succ doublings) in bounded at 2 by lia.
  rewrite Z.pow_succ_r in bounded by lia; fold doublings in bounded.
  assert (0 < 2 ^ doublings)%Z by (apply Z.pow_pos_nonneg; lia).
  pose proof (Z.div_mod denominator numerator); pose proof (Z.mod_pos_bound denominator numerator).
  split; [lia|]. generalize dependent (2 ^ doublings)%Z; clear - inside H0 H1; intros; nia. }
clearbody places doublings; destruct reduced as [whole reduced].
assert (power : (0 < 2 ^ doublings)%Z) by (apply Z.pow_pos_nonneg; lia).
replace (- ln _) with (ln (ratio denominator numerator))
  by (unfold ratio; rewrite !ln_div by (apply IZR_lt; lia); lra).
set (x := ln _).
destruct (if nonzero doublings then _ else _) as [[low2 error2]|] eqn:log2; [|discriminate].
destruct while as [[[[[low error] top] bottom] cut]|] eqn:loop; [|discriminate].
(* What is left is in [1, 2], and the logarithms taken out are enclosed. *)
apply (while_invariant (fun '(low, error, top, bottom, cut) =>
    (0 < bottom <= top /\ top <= 2 * bottom /\ 0 <= cut)%Z /\
    falls_short places low error (x - ln (ratio top bottom)))) in loop.
- destruct loop as [[left taken] _].
  destruct (log_series fuel top bottom places) as [[part part_error]|] eqn:last; intros [= <-].
  apply log_series_sound in last; try lia.
  unfold falls_short in *; simpl; rewrite bpow_opp, !plus_IZR.
  split; [apply Rle_div_l | apply Rle_div_r]; try apply bpow_gt_0; lra.
- rewrite Z.shiftl_mul_pow2 by easy; split; [lia|].
  unfold x, falls_short; rewrite (log_of_product denominator numerator (2 ^ doublings) 1) by lia.
  rewrite Z.mul_1_r, log_of_power, !mult_IZR by easy.
  unfold nonzero in log2; destruct (Z.eqb_spec doublings 0) as [-> | _]; [lra|].
  apply log_series_sound in log2; try lia.
  apply IZR_le in whole; destruct log2 as [above below].
  apply (Rmult_le_compat_r _ _ _ whole) in above, below; lra.
- clear - enough; intros [[[[low error] top] bottom] cut] next [left taken].
  rewrite !Z.shiftl_mul_pow2, Z.mul_1_l by lia.
  assert (power : (0 < 2 ^ cut)%Z) by (apply Z.pow_pos_nonneg; lia).
  set (unit := (2 ^ cut)%Z) in *; set (factor := (top * unit / bottom)%Z).
  assert (unit <= factor)%Z by (apply Z.div_le_lower_bound; nia).
  assert (factor <= 2 * unit)%Z by (apply Z.div_le_upper_bound; nia).
  assert (bottom * factor <= top * unit)%Z by (apply Z.mul_div_le; lia).
  assert (top * unit < bottom * Z.succ factor)%Z by (apply Z.mul_succ_div_gt; lia).
  clearbody factor unit.
  destruct log_series as [[part part_error]|] eqn:series; [|discriminate].
  intros <-%some_equal; apply log_series_sound in series; try lia.
  split; [nia|]; unfold falls_short in *.
  rewrite (log_of_product top bottom factor unit) in taken by lia; rewrite !plus_IZR; lra.
Qed.
