(* Confirm a claimed path whose waits are -ln V, by the interval arithmetic of CoqInterval.
   This shares nothing with the shipped enclosures. The tests run it on seeded paths. *)
From Coq Require Import Reals ZArith QArith Qcanon.
From Interval Require Import Xreal Interval Specific_bigint Specific_ops Float_full.
From mathcomp Require Import all_ssreflect ssralg ssrnum Rstruct.
From Ssaref Require Import Selection Procedure Rationals Execution.
From Ssaref.times.seeded Require Import RealModel.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Module F := SpecificFloat BigIntRadix2.
Module I := FloatIntervalFull F.

(* What is claimed of an event. Its time lies strictly between [earliest] and [latest]. *)
Record claim := Claim { earliest : Q; latest : Q; fired : nat; counts : seq Z }.

Definition agrees (c : claim) (e : event R_realFieldType (seq Z)) : Prop :=
  Q2R (earliest c) < time e < Q2R (latest c) /\ channel e = fired c /\ state e = counts c.

Definition real_draw (draw : Qc * Qc) : R * R := (Ropp (ln (real draw.1)), real draw.2).

Scheme Equality for status.

Section Confirmation.
Variables (bits : positive) (m : model Qc_realFieldType (seq Z)).
Variables (horizon : Q) (budget : option nat).

Let precision := F.PtoP bits.
Definition around (q : Q) :=
  I.div precision (I.fromZ precision (Qnum q)) (I.fromZ precision (Zpos (Qden q))).
Definition is_below a b := if I.sign_strict (I.sub precision a b) is Xlt then true else false.
Definition after t (v total : Qc) :=
  I.add precision t (I.div precision (I.neg (I.ln precision (around v))) (around total)).

Fixpoint confirms n t x (draws : seq (Qc * Qc)) (claims : seq claim) (ending : status) : bool :=
  let a := rates m x in
  let ends reason := nilp claims && status_eq_dec reason ending in
  if ~~ legal m x then ends IllegalState
  else if total_rate a == 0 then ends Absorbed
  else if budget == Some n then ends BudgetExhausted
  else if draws is (v, u) :: later then
    let t' := after t v (total_rate a) in
    if claims is c :: rest then
      [&& is_below t' (around horizon), is_below (around (earliest c)) t',
          is_below t' (around (latest c)), select a u == fired c,
          List.list_eq_dec Z.eq_dec (jump m x (fired c)) (counts c)
        & confirms n.+1 t' (counts c) later rest ending]
    else is_below (around horizon) t' && ends Horizon
  else ends OutOfDraws.

Notation holds bounds x := (contains (I.convert bounds) (Xreal x)).

(* An interval that holds an undefined value holds every number. *)
Lemma holds_if_defined bounds (undefined : bool) x :
  contains (I.convert bounds) (if undefined then Xnan else Xreal x) -> holds bounds x.
Proof. by case: undefined; case: (I.convert bounds). Qed.

Lemma around_holds q : holds (around q) (Q2R q).
Proof.
by apply/holds_if_defined/(I.div_correct _ _ _ (Xreal _) (Xreal _)); exact: I.fromZ_correct.
Qed.

Lemma is_below_sound a b x y : holds a x -> holds b y -> is_below a b -> x < y.
Proof.
move=> has_x has_y; rewrite /is_below; have := I.sign_strict_correct (I.sub precision a b).
case: I.sign_strict => // /(_ _ (I.sub_correct _ _ _ _ _ has_x has_y)) [_ negative] _.
exact/RltP/Rminus_lt.
Qed.

Lemma after_holds bounds t v total : total != 0 -> holds bounds t ->
  holds (after bounds v total) (t + Ropp (ln (real v)) / real total)%R.
Proof.
move=> nonzero has_t; rewrite -(@RdivE (Ropp (ln (real v))) (real total)) ?fmorph_eq0 //.
apply: (I.add_correct _ _ _ (Xreal _) (Xreal _) has_t).
apply/holds_if_defined/(I.div_correct _ _ _ (Xreal _) (Xreal _))/around_holds.
apply: (I.neg_correct _ (Xreal _)); apply: (holds_if_defined _ (~~ is_positive (real v))).
by rewrite if_neg; apply/(I.ln_correct _ _ (Xreal _))/around_holds.
Qed.

Lemma confirms_from n bounds t x draws claims ending :
  holds bounds t -> confirms n bounds x draws claims ending ->
  let path := resume (real_model m) (Q2R horizon) budget n t x (map real_draw draws) in
  List.Forall2 agrees claims path.1 /\ path.2 = ending.
Proof.
have ended (cs : seq claim) reason : nilp cs && status_eq_dec reason ending ->
    List.Forall2 agrees cs [::] /\ reason = ending by case/andP => /nilP -> /sumboolP.
elim: draws n bounds t x claims => [|[v u] later IH] n bounds t x claims has_t /=;
  rewrite /step real_legal /wait /= real_total fmorph_eq0.
  by do 3 (case: ifP => _; first exact: ended); exact: ended.
case: ifP => _; first exact: ended.
case: ifPn => [_|nonzero]; first exact: ended.
case: ifP => _; first exact: ended.
have has_next := after_holds _ _ v _ nonzero has_t.
have before q := is_below_sound _ _ _ _ has_next (around_holds q).
have past q := is_below_sound _ _ _ _ (around_holds q) has_next.
case: claims => [/andP [/past/ltW ->]|c rest]; first exact: (ended [::]).
case/and5P => /before; rewrite ltNge => /negbTE -> /past low /before high /eqP same.
case/andP => /sumboolP jumped /(IH _ _ _ _ _ has_next) [events stop].
rewrite real_select same jumped; split=> //; constructor=> //.
by rewrite /agrees /= low high.
Qed.

Definition confirms_path := confirms O I.zero.

(* [EXACT-1] [RAND-2] *)
Theorem confirmed_path_is_exact x0 draws claims ending :
  confirms_path x0 draws claims ending ->
  let path := direct_method (real_model m) (Q2R horizon) budget x0 (map real_draw draws) in
  List.Forall2 agrees claims path.1 /\ path.2 = ending.
Proof. by apply: confirms_from; rewrite I.zero_correct; split; exact: Rle_refl. Qed.

End Confirmation.

(* The hypothesis can be met: one molecule decays at rate 1, and V = 1/2, so the time is ln 2. *)
Example a_decay_is_confirmed :
  let decay := Reaction (fraction 0 1) (fraction 1 1) [:: Zpos 1] [:: Z0] in
  confirms_path 16 (network [:: None] [:: decay]) (Qmake 1 1) None [:: Zpos 1]
    [:: (fraction 1 2, fraction 1 2)] [:: Claim (Qmake 69 100) (Qmake 70 100) 0 [:: Z0]] Absorbed.
Proof. by vm_compute. Qed.
