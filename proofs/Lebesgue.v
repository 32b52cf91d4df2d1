(* What the laws need of Lebesgue measure: intervals, rectangles and finite disjoint unions. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum interval.
From mathcomp Require Import boolp classical_sets reals ereal.
From mathcomp Require Import measure lebesgue_measure lebesgue_integral.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Events.
Variables (R : realType) (d : measure_display) (T : measurableType d).

(* The library's measures give a value to every set, so measurability is part of each claim. *)
Definition has_measure (mu : set T -> \bar R) (A : set T) (p : R) := measurable A /\ mu A = p%:E.

Lemma same_event mu (A B : set T) p :
  (forall w, A w <-> B w) -> has_measure mu A p -> has_measure mu B p.
Proof. by move=> /predeqP ->. Qed.

Lemma disjoint_union (mu : {measure set T -> \bar R}) (A : nat -> set T) p n :
  (forall i j w, A i w -> A j w -> i = j) -> (forall j, has_measure mu (A j) (p j)) ->
  has_measure mu [set w | exists2 j, (j < n)%N & A j w] (\sum_(j < n) p j).
Proof.
move=> disjoint parts; rewrite -[X in has_measure _ X]/(\bigcup_(j in `I_n) A j) bigcup_mkord.
split; first by apply: bigsetU_measurable => j _; case: (parts j).
rewrite measure_bigsetU -?sumEFin.
- by apply: eq_bigr => j _; case: (parts j).
- by move=> j; case: (parts j).
- by move=> i j _ _ [w []]; exact: disjoint.
Qed.

End Events.

Section Lebesgue.
Variable R : realType.

(* The real line with its Borel sets, and Lebesgue measure on it. *)
Definition line := [the measurableType _ of salgebraType R.-ocitv.-measurable].
Definition length := [the measure _ _ of @lebesgue_measure R].

(* Each flag says whether that end of the interval is just before its number or just after. *)
Lemma interval_measure left right (x y : R) : x <= y ->
  has_measure length [set` Interval (BSide left x) (BSide right y)] (y - x).
Proof.
move=> le; split; first exact: measurable_itv.
rewrite /= lebesgue_measure_itv hlength_itv /= lte_fin.
by case: ltgtP le => // ->; rewrite subrr.
Qed.

Lemma length_sigma_finite : sigma_finite setT length.
Proof.
have [F cover parts] := @hlength_sigma_finite R; exists F => // k.
have [interval finite] := parts k; split; first exact: sub_sigma_algebra.
by case: interval finite => -[x y] _ <-; rewrite /= lebesgue_measure_itv.
Qed.

(* The law of a pair: a draw from mu, and an independent one from Lebesgue measure. *)
Definition with_uniform d (T : measurableType d) (mu : {measure set T -> \bar R}) :=
  [the measure _ _ of product_measure1 mu length_sigma_finite].

Lemma rectangle d (T : measurableType d) (mu : {measure set T -> \bar R}) A B p q :
  has_measure mu A p -> has_measure length B q -> has_measure (with_uniform mu) (A `*` B) (p * q).
Proof.
move=> [mA muA] [mB muB]; split; first exact: measurableM.
by rewrite /= product_measure1E // muA muB.
Qed.

(* Lebesgue measure on the plane. *)
Definition area := with_uniform length.

End Lebesgue.

Arguments length {R}.
Arguments area {R}.
