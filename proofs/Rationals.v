(* The standard library's reduced fractions of binary integers form an ordered field.

   The definitions and theorems that hold for any ordered field therefore apply to them as they
   stand. MathComp's own rationals are unary, and too slow to run. *)
From Coq Require Import ZArith QArith Qcanon.
From mathcomp Require Import all_ssreflect ssralg ssrnum.

Definition Qc_eqb (x y : Qc) : bool := Qeq_bool x y.
Definition Qc_leb (x y : Qc) : bool := Qle_bool x y.
Definition Qc_ltb (x y : Qc) : bool := ~~ Qc_eqb y x && Qc_leb x y.
Definition Qc_abs (x : Qc) : Qc := if Qc_leb 0 x then x else - x.

Lemma Qc_eqP : Equality.axiom Qc_eqb.
Proof.
by move=> x y; apply: (iffP idP) => [/Qeq_bool_iff/Qc_is_canon|->] //; exact/Qeq_bool_iff.
Qed.
Canonical Qc_eqType := EqType Qc (EqMixin Qc_eqP).

Lemma Qc_leP x y : reflect (x <= y) (Qc_leb x y).
Proof. by apply: (iffP idP) => /Qle_bool_iff. Qed.

(* MathComp asks every ring for a choice function; counting the fractions gives one. *)
Definition encode (x : Qc) := (Z.to_nat (Qnum x), Z.to_nat (- Qnum x), Pos.to_nat (Qden x)).
Definition decode '(above, below, denominator) : Qc :=
  Q2Qc ((Z.of_nat above - Z.of_nat below) # Pos.of_nat denominator).

Lemma encodeK : cancel encode decode.
Proof.
move=> x; apply: Qc_is_canon; apply: Qeq_trans (Qred_correct _) _; rewrite Pos2Nat.id.
by case: (this x) => [[|p|p] d] /=; rewrite ?positive_nat_Z.
Qed.
Canonical Qc_choiceType := ChoiceType Qc (CanChoiceMixin encodeK).

Lemma Qc_addN x : - x + x = 0. Proof. ring. Qed.
Canonical Qc_zmodType := ZmodType Qc (ZmodMixin Qcplus_assoc Qcplus_comm Qcplus_0_l Qc_addN).
Canonical Qc_ringType :=
  RingType Qc (ComRingMixin Qcmult_assoc Qcmult_comm Qcmult_1_l Qcmult_plus_distr_l isT).
Canonical Qc_comRingType := ComRingType Qc Qcmult_comm.

Lemma Qc_mulV x : x != 0 -> / x * x = 1. Proof. by move/eqP/Qcmult_inv_l. Qed.
Lemma Qc_inv0 : / 0 = 0. Proof. exact/eqP. Qed.
Canonical Qc_unitRingType := UnitRingType Qc (FieldUnitMixin Qc_mulV Qc_inv0).
Canonical Qc_comUnitRingType := [comUnitRingType of Qc].

Lemma Qc_field : GRing.Field.mixin_of Qc_unitRingType. Proof. by []. Qed.
Canonical Qc_idomainType := IdomainType Qc (FieldIdomainMixin Qc_field).
Canonical Qc_fieldType := FieldType Qc Qc_field.

Lemma Qc_add_ge0 x y : Qc_leb 0 x -> Qc_leb 0 y -> Qc_leb 0 (x + y).
Proof.
by move=> /Qc_leP x0 /Qc_leP y0; apply/Qc_leP; rewrite -(Qcplus_0_l 0); exact: Qcplus_le_compat.
Qed.

Lemma Qc_mul_ge0 x y : Qc_leb 0 x -> Qc_leb 0 y -> Qc_leb 0 (x * y).
Proof.
by move=> /Qc_leP x0 /Qc_leP y0; apply/Qc_leP; rewrite -(Qcmult_0_l y); exact: Qcmult_le_compat_r.
Qed.

Lemma Qc_anti x : Qc_leb 0 x -> Qc_leb x 0 -> x = 0.
Proof. by move=> /Qc_leP ge0 /Qc_leP le0; exact: Qcle_antisym. Qed.

Lemma Qc_sub_ge0 x y : Qc_leb 0 (y - x) = Qc_leb x y.
Proof. by apply/Qc_leP/Qc_leP; case: (Qcle_minus_iff x y). Qed.

Lemma Qc_total x : Qc_leb 0 x || Qc_leb x 0.
Proof. by case: (Qclt_le_dec 0 x) => [/Qclt_le_weak|] /Qc_leP ->; rewrite ?orbT. Qed.

Lemma Qc_absN x : Qc_abs (- x) = Qc_abs x.
Proof.
rewrite /Qc_abs -{1}(Qcplus_0_l (- x)) Qc_sub_ge0 Qcopp_involutive.
have := Qc_total x; have := @Qc_anti x.
by case: (Qc_leb 0 x); case: (Qc_leb x 0) => // -> //.
Qed.

Lemma Qc_abs_id x : Qc_leb 0 x -> Qc_abs x = x. Proof. by rewrite /Qc_abs => ->. Qed.

Definition Qc_order : realLeMixin Qc_idomainType :=
  @RealLeMixin _ Qc_leb Qc_ltb Qc_abs
    Qc_add_ge0 Qc_mul_ge0 Qc_anti Qc_sub_ge0 Qc_total Qc_absN Qc_abs_id (fun _ _ => erefl).
Canonical Qc_porderType := POrderType ring_display Qc Qc_order.
Canonical Qc_latticeType := LatticeType Qc Qc_order.
Canonical Qc_distrLatticeType := DistrLatticeType Qc Qc_order.
Canonical Qc_orderType := OrderType Qc Qc_order.
Canonical Qc_numDomainType := NumDomainType Qc Qc_order.
Canonical Qc_normedZmodType := NormedZmodType Qc Qc Qc_order.
Canonical Qc_numFieldType := [numFieldType of Qc].
Canonical Qc_realDomainType := [realDomainType of Qc].
Canonical Qc_realFieldType := [realFieldType of Qc].
