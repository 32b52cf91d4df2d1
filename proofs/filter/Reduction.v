(* The logarithm's first step: reading x = 2^k f from the bits of x, with no rounding. *)
From Coq Require Import Bool Reals ZArith Lia Lra.
From Flocq Require Import Core Binary Bits.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding.
Local Open Scope Z_scope.

Definition word (exponent_field fraction_field : Z) := exponent_field * 2 ^ 52 + fraction_field.

Lemma fields_joined e m : 0 <= m < 2 ^ 52 -> Z.lor m (e * 2 ^ 52) = word e m.
Proof.
intros small; assert (apart : Z.land m (e * 2 ^ 52) = 0).
{ rewrite <- (Z.mod_small m (2 ^ 52)), <- Z.land_ones, <- Z.land_assoc, (Z.land_comm (Z.ones _))
    by lia.
  now rewrite Z.land_ones, Z.mod_mul, Z.land_0_r. }
now rewrite <- Z.lxor_lor, <- Z.add_nocarry_lxor, Z.add_comm.
Qed.

Lemma word_value e m : 0 < e < 2047 -> 0 <= m < 2 ^ 52 ->
  finite (as_floats (word e m)) /\
  value (as_floats (word e m)) = (IZR (m + 2 ^ 52) * bpow radix2 (e - 1075))%R.
Proof.
intros normal small; unfold finite, value, as_floats, b64_of_bits, binary_float_of_bits.
rewrite is_finite_FF2B, B2R_FF2B; unfold binary_float_of_bits_aux.
replace (word e m) with (join_bits 52 11 false m e)
  by (unfold join_bits; now rewrite Z.shiftl_mul_pow2).
rewrite split_join_bits, !Zeq_bool_false by lia.
destruct (m + 2 ^ 52) eqn:mantissa; try lia; split; [easy|].
unfold FF2R, F2R, Fnum, Fexp; do 2 f_equal; change (SpecFloat.emin _ _) with (-1074); lia.
Qed.

Lemma word_of_normal x : finite x -> (/ 2 ^ 1022 <= x)%R ->
  exists e m, 0 < e < 2047 /\ 0 <= m < 2 ^ 52 /\ as_words x = word e m /\
              value x = (IZR (m + 2 ^ 52) * bpow radix2 (e - 1075))%R.
Proof.
rewrite <- inverse_power_of_two; pose proof (bpow_gt_0 radix2 (- Z.of_nat 1022)) as positive.
destruct x as [| | |sign m e fits]; try easy; intros _ normal;
  [change (value _) with 0%R in normal; lra|].
destruct sign; [pose proof (F2R_lt_0 radix2 (Float radix2 (Zneg m) e) eq_refl); exfalso|].
{ change (value _) with (F2R (Float radix2 (Zneg m) e)) in normal; lra. }
change (value _) with (F2R (Float radix2 (Zpos m) e)) in *.
assert (digits : -1022 < Zdigits radix2 (Zpos m) + e).
{ rewrite <- mag_F2R_Zdigits by easy; apply mag_gt_bpow; rewrite Rabs_pos_eq;
    [exact normal | lra]. }
pose proof fits as [canonical%Zeq_bool_eq top%Z.leb_le]%andb_prop.
rewrite Zpos_digits2_pos in canonical; unfold SpecFloat.fexp, SpecFloat.emin in canonical.
pose proof (Zdigits_correct radix2 (Zpos m)) as size.
replace (Zdigits _ _) with 53 in size by lia; change (2 ^ 52 <= Zpos m < 2 ^ 53) in size.
exists (e + 1075), (Zpos m - 2 ^ 52); repeat split; try lia.
- unfold as_words, bits_of_b64, bits_of_binary_float, join_bits, word.
  rewrite Zle_bool_true, Z.shiftl_mul_pow2 by lia; change (SpecFloat.emin _ _) with (-1074); lia.
- now rewrite Z.sub_add, Z.add_simpl_r.
Qed.

(* What the logarithm does with k and f. *)
Definition log_of_fraction (f : double) : double :=
  let s := true_divide (f - double_of 1 0)%double (f + double_of 1 0)%double in
  (s * horner ATANH_SERIES (s * s))%double.

(* f is a multiple of 2^-53 that lies between about 1/sqrt 2 and sqrt 2. *)
Definition reduced (f : double) : Prop :=
  finite f /\ (0.707106 <= f <= 1.414214)%R /\ exists n, value f = (IZR n * u)%R.

Lemma whole_result x r n :
  result x r -> r = IZR n -> Z.abs n <= 2000 -> finite x /\ value x = IZR n.
Proof.
intros rounds -> small; destruct rounds as [? ->]; [|split; [easy | apply rounded_whole; lia]].
rewrite <- abs_IZR; apply IZR_le in small; lra.
Qed.

Lemma log_reduces x : finite x -> (/ 2 ^ 1022 <= x)%R ->
  exists k n f, split_power x = (k, f) /\ reduced f /\
    (finite k /\ value k = IZR n) /\ Z.abs n <= 1024 /\ value x = (bpow radix2 n * f)%R.
Proof.
intros fx normal; destruct (word_of_normal x fx normal) as (e & m & field & small & bits & x_is).
unfold split_power; rewrite bits; cbn [bit_or bit_and on_words].
replace (Z.shiftr (word e m) 52) with e
  by (rewrite Z.shiftr_div_pow2 by easy; unfold word; Z.div_mod_to_equations; lia).
replace (Z.land (word e m) FRACTION_BITS) with m
  by (rewrite (Z.land_ones _ 52) by easy; unfold word; Z.div_mod_to_equations; lia).
rewrite (fields_joined 1075 e : _ -> Z.lor e TWO_52_BITS = _) by lia.
rewrite (fields_joined 1023 m : _ -> Z.lor m ONE_BITS = _) by lia.
destruct (word_value 1075 e) as [f_biased biased], (word_value 1023 m) as [ff f_is]; try lia.
set (f := as_floats (word 1023 m)) in *; set (k := (as_floats _ - _)%double).
evaluate (double_of 4503599627371519 0); evaluate (double_of 1 0); evaluate (double_of 1 (-1));
  evaluate SQRT2.
assert (finite k /\ value k = IZR (e - 1023)) as [fk k_is].
{ eapply whole_result; [now apply minus_result | | lia].
  rewrite biased, plus_IZR, minus_IZR; change (bpow _ _) with 1%R; simpl (2 ^ 52); lra. }
assert (x_split : value x = (bpow radix2 (e - 1023) * f)%R).
{ rewrite x_is, f_is; replace (e - 1075) with (e - 1023 + (1023 - 1075)) by lia.
  rewrite bpow_plus; ring. }
change (bpow radix2 (1023 - 1075)) with (/ 4503599627370496)%R in f_is.
assert (4503599627370496 <= IZR (m + 2 ^ 52) <= 9007199254740992)%R by (split; apply IZR_le; lia).
clearbody f k; generalize (below_value SQRT2 f ltac:(easy) ff); destruct (SQRT2 <? f)%double;
  intros large.
- assert (SQRT2 < f)%R by now apply large.
  assert (half : (f * double_of 1 (-1) = IZR (m + 2 ^ 52) * bpow radix2 (-53))%R)
    by (change (bpow _ _) with u; nra).
  destruct (times_result f (double_of 1 (-1))) as [f_half half_is]; auto; [apply Rabs_le; nra|].
  rewrite half, rounded_exact in half_is by lia; change (bpow _ _) with u in half_is.
  exists (k + double_of 1 0)%double, (e - 1023 + 1), (f * double_of 1 (-1))%double.
  split; [reflexivity|]; split; [split; [easy | split; [lra | eauto]] | split; [|split; [lia|]]].
  + eapply whole_result; [now apply plus_result | rewrite plus_IZR; lra | lia].
  + rewrite x_split, bpow_plus, half_is, f_is; change (bpow _ 1) with 2%R; lra.
- assert (~ SQRT2 < f)%R by now rewrite <- large.
  exists k, (e - 1023), f; split; [reflexivity|]; repeat split; auto; try lra; try lia.
  exists (2 * (m + 2 ^ 52)); rewrite mult_IZR; lra.
Qed.
