(* What holds of every path with interventions, for any model, horizon, budget, draws and lots. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure Paths interventions.Settling interventions.Passes.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Properties.
Variables (R : realFieldType) (State : Type) (m : timed_model R State) (most : nat) (horizon : R).
Implicit Types (t : R) (x : State) (changes : seq (change R State)) (now : situation R State).

Definition is_event (c : change R State) : bool := if why c is Channel _ then true else false.

(* The path after the time t and the state x. An event has a positive rate in a phase that holds
   from an earlier time, [start], until after the event. *)
Fixpoint is_sound t x changes : Prop :=
  if changes is c :: later then
    [/\ t <= moment c, allowed m (result c), is_sound (moment c) (result c) later
      & if why c is Channel j then
          [/\ moment c < horizon, result c = jumps m x j
            & exists2 start, t <= start <= moment c
                & 0 < (phase_rates m start x)`_j /\
                  forall s, phase_end m start x = Some s -> moment c < s]
        else moment c <= horizon]
  else True.

Lemma sound_from_earlier t s x changes : t <= s -> is_sound s x changes -> is_sound t x changes.
Proof.
case: changes => //= c later le [/(le_trans le) after ? ? rest]; split=> //.
case: (why c) rest => // j [? ? [start /andP[/(le_trans le) low high] ?]].
by split=> //; exists start; rewrite ?low.
Qed.

(* Settling makes executions at the time t alone, and leaves none due. *)
Definition settles t x (settled : seq (change R State) * (situation R State + ending)) :=
  all (fun c => [&& moment c == t, ~~ is_event c & allowed m (result c)]) settled.1 /\
  forall now, settled.2 = inl now ->
    current now = last x (map (@result _ _) settled.1) /\
    if queue now is p :: _ then t < due p else true.

Lemma reading_keeps_state t when before now : read_triggers m t when before = Some now ->
  current now = current before.
Proof. by rewrite /read_triggers; case: (schedule _ _ _ _ _ _ _ _) => //= l [<-]. Qed.

Lemma execute_due_settles t spare when before :
  settles t (current before) (execute_due m t spare when before).
Proof.
elim: spare before => [|spare IH] before /=;
  case read: (read_triggers _ _ _ _) => [now|] //; rewrite -(reading_keeps_state read);
  case ready: (take _ _) => [|first others] //.
1,2: by split=> // _ [<-]; split=> //; case: (queue now) ready => //= p l; case: ifP.
case: (first_of _ _ _) => k unused; case: ifP => // inside.
set next := Situation _ _ _ _; have [made left] := IH next.
by split; [rewrite /= eqxx inside|exact: left].
Qed.

Lemma settle_settles t is_instant before :
  settles t (current before) (settle m t most is_instant before).
Proof.
rewrite /settle; case: is_instant => /=; last exact: execute_due_settles.
case read: (read_triggers _ _ _ _) => [now|] //; rewrite -(reading_keeps_state read).
have := execute_due_settles t most Either now.
case: (execute_due _ _ _ _ _) => first [later|refusal] //= [made /(_ _ erefl)[state _]].
have [more left] := execute_due_settles t (most - size first) After later.
by split=> [|last]; rewrite /= ?all_cat ?made // map_cat last_cat -state => /left.
Qed.

Lemma event_of_step budget instant n t x draws next :
  step_until m horizon budget instant n t x (ohead draws) = Fire next -> valid_draws draws ->
  [/\ t <= time next < oapp (Num.min horizon) horizon instant,
      0 < (phase_rates m t x)`_(channel next),
      state next = jumps m x (channel next) & allowed m (state next)].
Proof.
rewrite /step_until; case: ifP => // _; case: draws => [|[e u] draws].
  by rewrite /step; do 3!case: ifP => // _.
move=> /= fired; have [/legalP[ge0 stays] gt0 _ -> ->] := step_fires fired;
  move=> /andP[/andP[e_ge0 unit] _] /=.
have live := select_positive ge0 gt0 unit.
by split=> //; [rewrite andbT ler_addl divr_ge0 // ltW|exact: stays].
Qed.

Hypothesis phases_end_later : forall t x s, phase_end m t x = Some s -> t < s.

Lemma go_on_is_sound budget passes n t is_instant before draws :
  t <= horizon -> valid_draws draws ->
  is_sound t (current before) (go_on m most horizon budget passes n t is_instant before draws).1.
Proof.
elim: passes n t is_instant before draws => // passes IH n t is_instant before draws early valid /=.
have valid_later : valid_draws (behead draws) by case: (draws) valid => //= ? ? /andP[].
have [] := settle_settles t is_instant before; case: (settle _ _ _ _ _) => made settled /=.
elim: made (current before) =>
  [x _|c made IHmade x /= /andP[/and3P[/eqP -> execution inside] others] left]; last first.
  by split=> //; [exact: IHmade|move: execution; rewrite /is_event; case: (why c)].
case: settled => //= now /(_ _ erefl)[<- none_due].
have waiting s unused : next_instant m t now = Some s -> valid_draws unused ->
    is_sound t (current now)
      (if s <= horizon then go_on m most horizon budget passes n s true now unused
                              else ([::], Ended Horizon)).1.
  move=> instant ?; case: ifP => // reached;
    apply: sound_from_earlier (IH _ _ _ _ _ reached _) => //.
  apply/ltW; move: instant none_due; rewrite /next_instant.
  case: (queue now) => [/phases_end_later //|p _].
  by case ends: (phase_end _ _ _) => [end_time|] [<-] // lt;
    rewrite lt_minr lt (phases_end_later ends).
case outcome: (step_until _ _ _ _ _ _ _ _) => [reason|next].
  by case: reason {outcome} => //; case: (next_instant _ _ _) waiting => // s; apply.
have [/andP[after before_stop] live jumped inside] := event_of_step outcome valid.
have in_time : time next < horizon by case: (next_instant _ _ _) before_stop => //= s;
  rewrite lt_minr => /andP[].
split=> //=; first exact: (IH _ _ _ (Situation (state next) _ _ _) _ (ltW in_time)).
split=> //; exists t; rewrite ?lexx //; split=> // s ends; move: before_stop;
  rewrite /next_instant ends.
by case: (queue now) => [|p _] /=; rewrite !lt_minr; [case/andP|case/and3P].
Qed.

(* [INT-7] [INT-2] Every state is allowed, times never fall, events come before the horizon by a
   channel whose rate is positive then, and executions do not come after it. *)
Theorem path_is_sound budget passes x0 draws all_lots : 0 <= horizon -> valid_draws draws ->
  is_sound 0 x0 (intervened_method m most horizon budget passes x0 draws all_lots).1.
Proof. exact: (@go_on_is_sound _ _ _ _ _ (Situation x0 _ _ _)). Qed.

Lemma settling_has_no_event t is_instant before :
  count is_event (settle m t most is_instant before).1 = 0%N.
Proof.
have [made _] := settle_settles t is_instant before.
by apply/eqP; rewrite eqn0Ngt -has_count -all_predC; apply: sub_all made => c /and3P[].
Qed.

Lemma budget_is_unspent budget instant n t x pair next :
  step_until m horizon budget instant n t x pair = Fire next -> budget != Some n.
Proof. by rewrite /step_until /step; do 3!case: ifP => // _; case: eqP. Qed.

(* [INT-7] The budget counts events alone. *)
Theorem events_within_budget B passes x0 draws all_lots :
  (count is_event (intervened_method m most horizon (Some B) passes x0 draws all_lots).1 <= B)%N.
Proof.
rewrite /intervened_method -[count _ _]add0n.
elim: passes 0%N (0 : R) true (Situation _ _ _ _) draws (leq0n B) =>
  [|passes IH] n t is_instant before draws le /=.
  by rewrite addn0.
rewrite count_cat settling_has_no_event add0n; case: (settle _ _ _ _ _).2 => [now|refusal];
  last by rewrite addn0.
case outcome: (step_until _ _ _ _ _ _ _ _) => [reason|next].
  by case: (next_instant _ _ _) {outcome} => [s|]; case: reason; try case: ifP; rewrite ?IH ?addn0.
rewrite /= add1n -addSnnS IH // ltn_neqAle le andbT.
by apply: contraNneq (budget_is_unspent outcome) => ->.
Qed.

(* [INT-7] [PATH-3] The larger budget may be unlimited. *)
Theorem smaller_budget_gives_start B larger passes x0 draws all_lots :
  (forall B', larger = Some B' -> (B <= B')%N) ->
  exists rest, (intervened_method m most horizon larger passes x0 draws all_lots).1
             = (intervened_method m most horizon (Some B) passes x0 draws all_lots).1 ++ rest.
Proof.
move=> above; rewrite /intervened_method.
elim: passes 0%N (0 : R) true (Situation _ _ _ _) draws (leq0n B) =>
  [|passes IH] n t is_instant before draws le /=.
  by exists [::].
have after (A : Type) (made short long : seq A) :
    (exists rest, long = short ++ rest) -> exists rest, made ++ long = (made ++ short) ++ rest.
  by case=> rest ->; exists rest; rewrite catA.
apply: (after); case: (settle _ _ _ _ _).2 => [now|refusal]; last by exists [::].
set outcome := step_until _ _ (Some B) _ _ _ _ _; set other := step_until _ _ larger _ _ _ _ _.
have [->|->] : outcome = Stop BudgetExhausted \/ other = outcome.
- rewrite /outcome /other /step_until /step; do 3!(case: ifP => _; try by right).
  case: (Some B =P Some n) => [|unspent]; [by left|right]; case: eqP => // /above ge.
  by case: unspent; congr Some; apply/eqP; rewrite eqn_leq ge.
- by eexists.
case fired: outcome => [reason|next].
  by case: (next_instant m t now) => [s|]; case: reason {fired}; try case: ifP => _; try exact: IH;
    exists [::].
apply: (after _ [:: _]); apply: IH; rewrite ltn_neqAle le andbT.
by apply: contraNneq (budget_is_unspent fired) => ->.
Qed.

End Properties.
