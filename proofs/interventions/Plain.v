(* A model with no intervention, whose rates do not read the time, has the direct method's path. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure Paths interventions.Settling interventions.Passes.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Plain.
Variables (R : realFieldType) (State : Type) (m : model R State).

Definition plain : timed_model R State :=
  {| phase_rates _ := rates m; phase_end _ _ := None; within_phase t _ := t + 1;
     jumps := jump m; allowed := inside m; interventions := [::] |}.

Definition as_change (e : event R State) := Change (time e) (Channel (channel e)) (state e).

Lemma nothing_to_settle t most is_instant x all_lots :
  let now := Situation x [::] [::] all_lots in settle plain t most is_instant now = ([::], inl now).
Proof. by case: is_instant; case: most. Qed.

(* [INT-6] *)
Theorem plain_path most horizon budget passes x0 draws all_lots :
  (size draws < passes)%N -> 0 < horizon ->
  let path := direct_method m horizon budget x0 draws in
  intervened_method plain most horizon budget passes x0 draws all_lots
    = (map as_change path.1, Ended path.2).
Proof.
rewrite /intervened_method /direct_method /=; move: 0%N true (0 : R) => n is_instant t.
have same s : step (phase plain s) = step m by [].
elim: passes draws n t is_instant x0 => // passes IH draws n t is_instant x enough early.
rewrite /= nothing_to_settle /= /step_until (lt_eqF early) same /=.
case: draws enough => [_|[e u] draws enough] /=; first by rewrite /step; do 3!case: ifP => // _.
case outcome: (step _ _ _ _ _ _ _) => [[]|next] //=.
by have [_ _ _ in_time _] := step_fires outcome; rewrite IH.
Qed.

End Plain.
