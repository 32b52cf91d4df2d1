(* The law of the outcome of the procedure's own [step], on the unit square of (V, U). *)
From mathcomp Require Import all_ssreflect ssralg ssrnum interval.
From mathcomp Require Import boolp classical_sets reals ereal sequences exp.
From mathcomp Require Import measure lebesgue_measure.
From Ssaref Require Import Selection Procedure Paths Lebesgue Channels.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section StepLaw.
Variables (R : realType) (State : Type) (m : model R State) (horizon : R) (budget : option nat).
Variables (n : nat) (t : R) (x : State).
Let a := rates m x.
Hypotheses (lawful : legal m x) (live : 0 < total_rate a) (unspent : budget != Some n).

(* The points of the square whose outcome is one of those wanted. *)
Definition giving (wanted : outcome R State -> Prop) : set (R * R) :=
  [set point | let: (v, u) := point in
     [/\ 0 < v < 1, 0 <= u <= 1 & wanted (step m horizon budget n t x (Some (- ln v, u)))]].

(* The chance that the wait lasts until a time. *)
Definition survival (until : R) := expR (- (total_rate a * (until - t))).

Lemma stepE e u : step m horizon budget n t x (Some (e, u)) =
  if horizon <= t + wait a e then Stop Horizon
  else Fire (Event (t + wait a e) (select a u) (jump m x (select a u))).
Proof. by rewrite /step lawful gt_eqF // (negbTE unspent). Qed.

Lemma lasts_until until v : 0 < v -> (until <= t + wait a (- ln v)) = (v <= survival until).
Proof.
by move=> gt0; rewrite -ler_subl_addl ler_pdivl_mulr // ler_oppr -[LHS]ler_expR lnK // mulrC.
Qed.

Lemma lasts_past until v : 0 < v -> (until < t + wait a (- ln v)) = (v < survival until).
Proof.
by move=> gt0; rewrite -ltr_subl_addl ltr_pdivl_mulr // ltr_oppr -[LHS]ltr_expR lnK // mulrC.
Qed.

(* [LAW-3] [STEP-3] Channel j fires after the time s, and before the horizon. *)
Theorem firing_law s j : t <= s <= horizon ->
  has_measure area
    (giving (fun o => exists2 arrival, s < arrival & o = Fire (Event arrival j (jump m x j))))
    ((survival s - survival horizon) * (a`_j / total_rate a)).
Proof.
case/andP=> after before; have /legalP[ge0 _] := lawful.
have le1 : survival s <= 1 by rewrite -expR0 ler_expR oppr_le0 pmulr_rge0 // subr_ge0.
have le : survival horizon <= survival s by rewrite ler_expR ler_opp2 ler_pmul2l // ler_add2r.
apply: same_event (rectangle (interval_measure false true le) (channel_law ge0 live j)) => -[v u].
rewrite /giving /= in_itv /= stepE; split=> [[/andP[low high] [unit <-]]|[/andP[gt0 _] unit]].
- have gt0 : 0 < (v : R) := lt_trans (expR_gt0 _) low.
  rewrite gt0 (lt_le_trans high le1) lasts_until // (lt_geF low); split=> //.
  by eexists; last reflexivity; rewrite lasts_past.
- rewrite lasts_until //; case: leP => [_ [] //|low [arrival later [same picked _]]].
  by rewrite -lasts_past // same.
Qed.

(* [LAW-3] [STOP-2] The horizon cuts the wait short. *)
Theorem horizon_law : t < horizon ->
  has_measure area (giving (eq^~ (Stop Horizon))) (survival horizon).
Proof.
move=> early; rewrite -[survival _]subr0 -[_ - 0]mulr1 -[1]subr0.
have lt1 : survival horizon < 1 by rewrite -expR0 ltr_expR oppr_lt0 pmulr_rgt0 // subr_gt0.
apply: same_event (rectangle (interval_measure false false (ltW (expR_gt0 _)))
                             (interval_measure true false ler01)) => -[v u].
rewrite /giving /= !in_itv /= stepE; split=> [[/andP[gt0 low] unit]|[/andP[gt0 _] unit]].
- by rewrite gt0 (le_lt_trans low lt1) lasts_until // low.
- by rewrite gt0 lasts_until //; case: ifP.
Qed.

End StepLaw.

(* One channel of rate 1, from the time 0 to the horizon 1, meets the hypotheses of both. *)
Example clock_meets_the_hypotheses (R : realType) :
  let m := @Model R nat (fun _ => [:: 1]) (fun x _ => x.+1) predT in
  [/\ legal m 0%N, 0 < total_rate (rates m 0%N), None != Some 0%N & (0 : R) < 1].
Proof. by rewrite /legal /= ler01 addr0 ltr01. Qed.
