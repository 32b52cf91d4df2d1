(* Any time that is put together by the shipped functions is compared correctly. *)
From Coq Require Import Reals ZArith Lia.
From Ssaref.times Require Import Integers ShippedEnclosures Enclosures NegativeLog.
Local Open Scope R_scope.

(* [computed bounds x]: the functions give [bounds] for the number x. The terms may come in any
   order and grouping, each at its own precision. *)
Inductive computed : Enclosure -> R -> Prop :=
| Zero : computed ZERO 0
| Ratio p q bits : (0 < q)%Z -> computed (enclose_ratio p q bits) (ratio p q)
| Logarithm fuel r s bits bounds : (0 < r < s)%Z -> (0 <= bits)%Z ->
    enclose_negative_log fuel r s bits = Some bounds -> computed bounds (- ln (ratio r s))
| Product bounds x p q : (0 <= p)%Z -> (0 < q)%Z ->
    computed bounds x -> computed (scale bounds p q) (x * ratio p q)
| Opposite bounds x : computed bounds x -> computed (negate bounds) (- x)
| Sum first second x y :
    computed first x -> computed second y -> computed (add first second) (x + y).

Lemma computed_encloses bounds x : computed bounds x -> encloses bounds x.
Proof.
induction 1; eauto using ratio_enclosed, negative_log_enclosed, product_enclosed, negate_encloses,
  sum_enclosed.
now apply zero_encloses.
Qed.

(* [EXACT-1] *)
Theorem time_compared_exactly bounds time p q sign : computed bounds time -> (0 < q)%Z ->
  compare bounds p q = Some sign -> is_sign sign (time - ratio p q).
Proof. eauto using comparison_sound, computed_encloses. Qed.

(* The hypotheses can be met: 1/7 - ln(600/1001)/3 = 0.3134655..., so it is above 0.31346.
   The two examples go through every theorem of Enclosures.v and NegativeLog.v. *)
Example a_time_is_compared :
  is_sign 1 (ratio 1 7 + - ln (ratio 600 1001) * ratio 1 3 - ratio 31346 100000).
Proof.
eapply time_compared_exactly; [|lia|].
- apply Sum; [now apply (Ratio 1 7 24) | apply Product; try easy].
  apply (Logarithm 20 600 1001 24); [lia | lia | vm_compute; reflexivity].
- reflexivity.
Qed.

Example two_times_are_compared : is_sign (-1) (ratio 1 3 - ratio 1 2).
Proof.
apply (comparison_of_two_sound (enclose_ratio 1 3 8) (enclose_ratio 1 2 8));
  now try apply ratio_enclosed.
Qed.
