(* The kernel's uniforms are exactly those of the seeded source. *)
From Coq Require Import Reals ZArith Lia Lra.
From Flocq Require Import Core.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Reduction.
Local Open Scope R_scope.

(* [ENS-2] [RAND-5] *)
Theorem uniform_is_exact bits : (0 <= bits < 2 ^ 64)%Z ->
  finite (uniform bits) /\ value (uniform bits) = IZR (2 * Z.shiftr bits 12 + 1) * u /\
  u <= uniform bits <= 1 - u.
Proof.
intros range; unfold uniform; cbn [bit_or on_words]; set (m := Z.shiftr bits 12).
assert (small : (0 <= m < 2 ^ 52)%Z)
  by (unfold m; rewrite Z.shiftr_div_pow2 by easy; Z.div_mod_to_equations; lia).
rewrite (fields_joined 1023 m : _ -> Z.lor m ONE_BITS = _) by easy.
destruct (word_value 1023 m) as [fits shifted]; try lia.
change (bpow _ _) with (/ 4503599627370496) in shifted; rewrite plus_IZR in shifted;
  simpl (2 ^ 52)%Z in *.
assert (0 <= IZR m <= 4503599627370495) by (split; apply IZR_le; lia).
match goal with |- context [(as_floats _ - ?c)%double] => set (offset := c) end; evaluate offset.
destruct (minus_result _ offset fits) as [? ->]; auto; [apply Rabs_le; lra|].
replace (_ - offset) with (IZR (2 * m + 1) * bpow radix2 (-53))
  by (rewrite plus_IZR, mult_IZR; change (bpow _ _) with u; lra).
rewrite rounded_exact, plus_IZR, mult_IZR by lia; change (bpow _ _) with u; repeat split; auto; lra.
Qed.
