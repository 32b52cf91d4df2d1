(* The shipped limits are within those that the rules of Sums.v and Wait.v ask for. *)
From Coq Require Import Reals ZArith Lra.
From Ssaref.filter Require Import ShippedKernel Rounding.

Lemma limits_of_a_term : (MAX_SCALE <= 2 ^ 200 /\ MAX_WHOLE <= 2 ^ 53 /\ MAX_FACTORS <= 17)%Z.
Proof. now vm_compute. Qed.

Lemma bias_of_a_given_wait : (/ 2 ^ 1000 <= UNDERFLOW <= 1)%R.
Proof. evaluate UNDERFLOW; lra. Qed.
