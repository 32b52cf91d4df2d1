(* What each status says about the path that ends with it. Each _iff goes both ways. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure Paths.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Statuses.
Variables (R : realFieldType) (State : Type) (m : model R State) (horizon : R).
Variables (budget : option nat) (x0 : State) (draws : seq (R * R)).

Let events := (direct_method m horizon budget x0 draws).1.
Let ending := (direct_method m horizon budget x0 draws).2.
Let last_time := last 0 (map (@time _ _) events).
Let last_state := last x0 (map (@state _ _) events).
Let last_rates := rates m last_state.
Let next_pair := ohead (drop (size events) draws).
Let absorbing := forall j, last_rates`_j = 0.
Let below_budget := forall B, budget = Some B -> (size events < B)%N.

Lemma last_step : step m horizon budget (size events) last_time last_state next_pair = Stop ending.
Proof.
apply: (@resume_ind _ _ m horizon budget (fun n t x draws events reason =>
  step m horizon budget (n + size events) (last t (map (@time _ _) events))
    (last x (map (@state _ _) events)) (ohead (drop (size events) draws)) = Stop reason)).
  by move=> n t x later reason; rewrite addn0 drop0.
by move=> n t x e u later next rest reason _; rewrite addSnnS.
Qed.

Lemma below_budgetP : reflect below_budget (budget != Some (size events)).
Proof.
apply: (iffP idP) => [unspent B limited|below]; last by apply/eqP => /below; rewrite ltnn.
rewrite ltn_neqAle within_budget // andbT.
by apply: contraNneq unspent => ->; rewrite limited.
Qed.

(* [STOP-1] The first of these that applies at the end of the path is its status. *)
Theorem order_of_stops :
  match ending with
  | IllegalState => ~~ legal m last_state
  | Absorbed => legal m last_state /\ absorbing
  | BudgetExhausted => [/\ legal m last_state, ~ absorbing & budget = Some (size events)]
  | OutOfDraws => [/\ legal m last_state, ~ absorbing, below_budget & next_pair = None]
  | Horizon => [/\ legal m last_state, ~ absorbing, below_budget
      & exists e u, next_pair = Some (e, u) /\ horizon <= last_time + e / total_rate last_rates]
  end.
Proof.
move: last_step; rewrite /step.
case: (boolP (legal m last_state)) => /= [/legalP[/total_rate_eq0 zero _]|_ [<-] //].
case: eqP => [/zero ? [<-] //|/zero live].
case: ifPn => [/eqP ? [<-] //|/below_budgetP below].
case: next_pair => [[e u]|[<-] //]; case: ifP => // late [<-].
by split=> //; exists e, u.
Qed.

(* [IN-3] [IN-4] [STOP-1] *)
Theorem refused_iff : ending = IllegalState <-> ~~ legal m last_state.
Proof. by case: ending order_of_stops => [[->]|[->]|[->]|->|[->]]. Qed.

(* [STATUS-1] [STEP-1] *)
Theorem absorbed_iff : ending = Absorbed <-> absorbing.
Proof.
split=> [stopped|zero]; first by move: order_of_stops; rewrite stopped => -[].
have : legal m last_state.
  by apply/legalP; split=> [|j]; [apply/(all_nthP 0) => j _|]; rewrite zero ?ltxx.
by case: ending order_of_stops => [//|[]|[]|/negP|[]].
Qed.

(* [STATUS-2] *)
Theorem budget_exhausted_iff :
  ending = BudgetExhausted <-> [/\ legal m last_state, ~ absorbing & budget = Some (size events)].
Proof.
split=> [stopped|[ok live spent]]; first by move: order_of_stops; rewrite stopped.
have not_below : ~ below_budget by move/(_ _ spent); rewrite ltnn.
by case: ending order_of_stops => [[]|//|[]|/negP|[]].
Qed.

(* [STATUS-3] [STOP-2] [RAND-4] It depends on the next E, and not on the next U. *)
Theorem horizon_iff :
  ending = Horizon <-> [/\ legal m last_state, ~ absorbing, below_budget
    & exists e u, next_pair = Some (e, u) /\ horizon <= last_time + e / total_rate last_rates].
Proof.
split=> [stopped|[ok live below [e [u [drawn _]]]]]; first by move: order_of_stops; rewrite stopped.
by case: ending order_of_stops => [[]|[_ _ /below]|//|/negP|[]]; rewrite ?ltnn ?drawn.
Qed.

(* [IN-3] [IN-4] A model that is well posed on its state set is never refused. *)
Theorem well_posed_is_not_refused :
  closed m (inside m) -> (forall x, inside m x -> nonnegative (rates m x)) ->
  inside m x0 -> valid_draws draws -> ending <> IllegalState.
Proof.
move=> stays ge0 start /(states_stay_inside m horizon budget x0) visited.
have final : inside m last_state.
  move: visited; rewrite /last_state -/events; case/lastP: (map _ _) => // front x.
  by rewrite last_rcons all_rcons => /andP[].
by move/refused_iff/legalP; apply; split=> [|j]; [exact: ge0|exact: stays].
Qed.

(* [PATH-4] With a budget of B, the procedure ends on B pairs, whatever the model. *)
Theorem budget_ends_every_run B : budget = Some B -> (B <= size draws)%N -> ending <> OutOfDraws.
Proof.
move=> limited enough starved; move: order_of_stops; rewrite starved => -[_ _ /(_ _ limited) few].
by rewrite /next_pair (drop_nth (0, 0)) // (leq_trans few).
Qed.

End Statuses.
