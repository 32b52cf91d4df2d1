(* A model with rational rates, seen as a model over the reals, where -ln V lives.
   Its stops and its channels are the same there, so they can be computed in the rationals. *)
From Coq Require Import Reals QArith Qcanon Qreals.
From mathcomp Require Import all_ssreflect ssralg ssrnum Rstruct.
From Ssaref Require Import Selection Procedure Rationals.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Definition real (x : Qc) : R := Q2R x.

Definition real_model {State} (m : model Qc_realFieldType State) : model R_realFieldType State :=
  Model (fun x => map real (rates m x)) (jump m) (inside m).

Lemma real_is_rmorphism : rmorphism real.
Proof.
have reduced q : real (Q2Qc q) = Q2R q by apply/Qeq_eqR/Qred_correct.
split=> [x y|]; first by rewrite [LHS]reduced Q2R_plus; congr Rplus; rewrite [LHS]reduced Q2R_opp.
by split=> [x y|]; rewrite [LHS]reduced ?Q2R_mult ?RMicromega.Q2R_1.
Qed.
Canonical real_additive := Additive real_is_rmorphism.
Canonical real_rmorphism := RMorphism real_is_rmorphism.

Lemma real_le : {mono real : x y / x <= y}.
Proof. by move=> x y; apply/RleP/Qc_leP => [/Rle_Qle|/Qle_Rle]. Qed.

Lemma real_lt : {mono real : x y / x < y}.
Proof. exact/leW_mono/real_le. Qed.

Lemma real_total a : total_rate (map real a) = real (total_rate a).
Proof. by elim: a => [|rate a /= ->]; rewrite ?rmorphD ?rmorph0. Qed.

Lemma real_positive a j : (0 < (map real a)`_j) = (0 < a`_j).
Proof.
by elim: a j => [|rate a IH] [|j] /=; rewrite ?ltxx // -(rmorph0 real_rmorphism) real_lt.
Qed.

Lemma real_select a u : select (map real a) (real u) = select a u.
Proof.
rewrite /select size_map -(rmorph1 real_rmorphism) real_lt (eq_filter (real_positive a)).
congr (if _ then _ else _); apply: eq_find => j.
by rewrite /boundary -map_take !real_total -fmorph_div real_lt.
Qed.

Lemma real_legal State (m : model _ State) x : legal (real_model m) x = legal m x.
Proof.
rewrite /legal /nonnegative /= size_map all_map; congr andb; apply: eq_all => j /=.
  by rewrite -(rmorph0 real_rmorphism) real_le.
by rewrite real_positive.
Qed.
