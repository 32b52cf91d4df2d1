(* What holds of every path of the direct method, for any model, horizon, budget and draws. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Paths.
Variables (R : realFieldType) (State : Type) (m : model R State) (horizon : R).
Implicit Types (budget : option nat) (x : State) (draws : seq (R * R)).

Definition valid_draws draws := all (fun pair => (0 <= pair.1) && (0 <= pair.2 <= 1)) draws.

Definition closed (C : pred State) := forall x j, C x -> 0 < (rates m x)`_j -> C (jump m x j).

(* Each event comes by a channel with a positive rate, from the state before it. *)
Fixpoint follows x (events : seq (event R State)) : Prop :=
  if events is e :: later then
    [/\ 0 < (rates m x)`_(channel e), state e = jump m x (channel e) & follows (state e) later]
  else True.

Lemma legalP x : reflect
  (nonnegative (rates m x) /\ forall j, 0 < (rates m x)`_j -> inside m (jump m x j)) (legal m x).
Proof.
apply: (iffP andP) => -[ge0 stays]; split=> //; last by apply/allP => j _; exact/implyP/stays.
move=> j live; apply: (implyP (allP stays j _)) => //.
by rewrite mem_iota /= positive_is_channel.
Qed.

Lemma step_fires budget n t x e u next :
  step m horizon budget n t x (Some (e, u)) = Fire next ->
  let a := rates m x in
  [/\ legal m x, 0 < total_rate a, budget != Some n, time next < horizon
    & next = Event (t + wait a e) (select a u) (jump m x (select a u))].
Proof.
rewrite /step; case: (boolP (legal m x)) => //= /legalP[/total_rate_ge0 ge0 _].
rewrite lt_def ge0; do 2!case: eqP => // _.
by case: ifPn => //; rewrite -ltNge => early [<-].
Qed.

(* Induction along a path: it either stops at once, or fires and goes on. *)
Lemma resume_ind budget (P : nat -> R -> State -> seq (R * R) -> _ -> status -> Prop) :
  (forall n t x draws reason,
     step m horizon budget n t x (ohead draws) = Stop reason -> P n t x draws [::] reason) ->
  (forall n t x e u draws next events reason,
     step m horizon budget n t x (Some (e, u)) = Fire next ->
     P n.+1 (time next) (state next) draws events reason ->
     P n t x ((e, u) :: draws) (next :: events) reason) ->
  forall n t x draws,
  let result := resume m horizon budget n t x draws in P n t x draws result.1 result.2.
Proof.
move=> stop fire n t x draws; elim: draws n t x => [|[e u] draws IH] n t x /=.
- case outcome: (step _ _ _ _ _ _ _) => [reason|next]; first exact: stop.
  by move: outcome; rewrite /step; do 3!case: ifP => // _.
- case outcome: (step _ _ _ _ _ _ _) => [reason|next]; first exact: stop.
  exact: fire outcome (IH _ _ _).
Qed.

Section OnePath.
Variables (budget : option nat) (x0 : State) (draws : seq (R * R)).
Let events := (direct_method m horizon budget x0 draws).1.

(* [PATH-2] [STEP-5] [PICK-2] *)
Theorem events_follow : valid_draws draws -> follows x0 events.
Proof.
apply: (@resume_ind budget (fun _ _ x draws events _ =>
  valid_draws draws -> follows x events)) => //.
move=> n t x e u later next rest _ /step_fires[/legalP[ge0 _] gt0 _ _ ->] IH.
by case/andP=> /andP[_ unit] /IH; split=> //; exact: select_positive.
Qed.

(* [PATH-2] A path never leaves a closed set that it starts in. *)
Theorem states_stay_in_closed_set C :
  closed C -> C x0 -> valid_draws draws -> all C (map (@state _ _) events).
Proof.
move=> closedC start /events_follow; elim: events x0 start => //= e later IH x Cx [live eq rest].
have Cnext : C (state e) by rewrite eq closedC.
by rewrite Cnext (IH _ Cnext).
Qed.

(* [IN-4] [PATH-2] Nor does it leave a state set that is not closed: it is refused first. *)
Theorem states_stay_inside : valid_draws draws -> all (inside m) (map (@state _ _) events).
Proof.
apply: (@resume_ind budget (fun _ _ _ draws events _ =>
  valid_draws draws -> all (inside m) (map (@state _ _) events))) => //.
move=> n t x e u later next rest _ /step_fires[/legalP[ge0 stays] gt0 _ _ ->] IH.
by case/andP=> /andP[_ unit] /IH /= ->; rewrite stays // select_positive.
Qed.

(* [PATH-2] *)
Theorem times_never_fall : valid_draws draws -> sorted <=%R (0 :: map (@time _ _) events).
Proof.
apply: (@resume_ind budget (fun _ t _ draws events _ =>
  valid_draws draws -> path <=%R t (map (@time _ _) events))) => //.
move=> n t x e u later next rest _ /step_fires[_ /ltW total_ge0 _ _ ->] IH.
by case/andP=> /andP[e_ge0 _] /IH /= ->; rewrite ler_addl divr_ge0.
Qed.

(* [PATH-2] [STOP-2] *)
Theorem times_below_horizon : all (fun e => time e < horizon) events.
Proof.
apply: (@resume_ind budget (fun _ _ _ _ events _ => all (fun e => time e < horizon) events)) => //.
by move=> n t x e u later next rest _ /step_fires[_ _ _ /= ->].
Qed.

(* [PATH-2] [STEP-2] *)
Theorem within_budget B : budget = Some B -> (size events <= B)%N.
Proof.
move=> limited; move: (leq0n B).
apply: (@resume_ind budget (fun n _ _ _ events _ => n <= B -> n + size events <= B)%N).
  by move=> n *; rewrite addn0.
move=> n t x e u later next rest _ /step_fires[_ _ unspent _ _] IH le /=.
by rewrite -addSnnS IH // ltn_neqAle le andbT; apply: contraNneq unspent => ->; rewrite limited.
Qed.

End OnePath.

(* [PATH-3] The larger budget may be unlimited. *)
Theorem smaller_budget_gives_prefix B larger x0 draws :
  (forall B', larger = Some B' -> (B <= B')%N) ->
  (direct_method m horizon (Some B) x0 draws).1
  = take B (direct_method m horizon larger x0 draws).1.
Proof.
move=> above; rewrite /direct_method -[B in take B]subn0.
elim: draws 0%N (0 : R) x0 (leq0n B) => [|[e u] draws IH] n t x le /=.
  by do 2!case: (step _ _ _ _ _ _ _) => ?.
rewrite /step; do 2!case: ifP => // _.
case: (Some B =P Some n) => [[->]|unspent]; first by rewrite subnn take0.
have lt : (n < B)%N by rewrite ltn_neqAle le andbT; apply: contra_not_neq unspent => ->.
case: eqP => [/above|_]; first by rewrite leqNgt lt.
by case: ifP => //= _; rewrite -(subnSK lt) IH.
Qed.

(* [RAND-4] Spare draws change nothing. *)
Theorem spare_draws_are_ignored budget x0 draws spare :
  (direct_method m horizon budget x0 draws).2 <> OutOfDraws ->
  direct_method m horizon budget x0 (draws ++ spare) = direct_method m horizon budget x0 draws.
Proof.
rewrite /direct_method; elim: draws 0%N (0 : R) x0 => [|pair draws IH] n t x /=.
  by case: spare => [|pair spare] //=; rewrite /step; do 3!case: ifP => // _.
by case: (step _ _ _ _ _ _ _) => //= next /IH ->.
Qed.

End Paths.
