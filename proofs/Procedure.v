(* The direct method as a function, over any ordered field and any type of state.
   This file only defines; Paths.v proves, and Execution.v runs it on the rationals. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* The three statuses of the specification, then its two errors. *)
Inductive status := Absorbed | BudgetExhausted | Horizon | IllegalState | OutOfDraws.

Section Procedure.
Variables (R : realFieldType) (State : Type).

Record model := Model {
  rates : State -> seq R;
  jump : State -> nat -> State;
  inside : State -> bool
}.

Record event := Event { time : R; channel : nat; state : State }.

Inductive outcome := Stop of status | Fire of event.

(* A budget of None is unlimited. *)
Variables (m : model) (horizon : R) (budget : option nat).

Definition wait (a : seq R) (e : R) : R := e / total_rate a.

(* No rate is negative, and no channel with a positive rate leaves the state set. *)
Definition legal (x : State) : bool :=
  let a := rates m x in
  nonnegative a && all (fun j => (0 < a`_j) ==> inside m (jump m x j)) (iota 0 (size a)).

(* Steps 1 to 5, after n events. The pair (E, U) is None when the draws have run out. *)
Definition step (n : nat) (t : R) (x : State) (pair : option (R * R)) : outcome :=
  let a := rates m x in
  if ~~ legal x then Stop IllegalState
  else if total_rate a == 0 then Stop Absorbed
  else if budget == Some n then Stop BudgetExhausted
  else if pair is Some (e, u) then
    let t' := t + wait a e in
    if horizon <= t' then Stop Horizon
    else let j := select a u in Fire (Event t' j (jump m x j))
  else Stop OutOfDraws.

Fixpoint resume (n : nat) (t : R) (x : State) (draws : seq (R * R)) : seq event * status :=
  match step n t x (ohead draws), draws with
  | Stop reason, _ => ([::], reason)
  | Fire e, _ :: later =>
      let rest := resume n.+1 (time e) (state e) later in (e :: rest.1, rest.2)
  | Fire _, [::] => ([::], OutOfDraws) (* unreachable: no event fires without a pair *)
  end.

Definition direct_method (x0 : State) (draws : seq (R * R)) := resume 0 0 x0 draws.

End Procedure.

Arguments Stop {R State}.
