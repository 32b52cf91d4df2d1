(* The procedure of INT-6, as in core/interventions.py, above the direct method's own [step].
   This file only defines. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure interventions.Settling.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Passes.
Variables (R : realFieldType) (State : Type) (m : timed_model R State).
(* [most] is the limit on executions at one time. *)
Variables (most : nat) (horizon : R) (budget : option nat).

Definition phase (t : R) : model R State := Model (phase_rates m t) (jumps m) (allowed m).

Definition next_instant t (now : situation R State) : option R :=
  match queue now, phase_end m t (current now) with
  | p :: _, Some s => Some (Num.min (due p) s)
  | p :: _, None => Some (due p)
  | [::], s => s
  end.

(* Step 3. At the horizon no draw is taken. *)
Definition step_until (instant : option R) n t x pair : outcome R State :=
  if t != horizon then step (phase t) (oapp (Num.min horizon) horizon instant) budget n t x pair
  else Stop (if ~~ legal (phase t) x then IllegalState
             else if total_rate (phase_rates m t x) == 0 then Absorbed else Horizon).

(* Instants can crowd without end, as events can, so the number of passes is limited. *)
Fixpoint go_on (passes n : nat) (t : R) (is_instant : bool) before (draws : seq (R * R)) :=
  if passes is fewer.+1 then
    let settled := settle m t most is_instant before in
    let rest :=
      match settled.2 with
      | inr refusal => ([::], refusal)
      | inl now =>
          let instant := next_instant t now in
          let wait_for s unused :=
            if s <= horizon then go_on fewer n s true now unused else ([::], Ended Horizon) in
          match step_until instant n t (current now) (ohead draws), instant with
          | Fire e, _ =>
              let moved := Situation (state e) (truths now) (queue now) (lots now) in
              let later := go_on fewer n.+1 (time e) false moved (behead draws) in
              (Change (time e) (Channel (channel e)) (state e) :: later.1, later.2)
          | Stop Absorbed, Some s => wait_for s draws
          | Stop Horizon, Some s => wait_for s (behead draws) (* The pair is dropped. *)
          | Stop reason, _ => ([::], Ended reason)
          end
      end in
    (settled.1 ++ rest.1, rest.2)
  else ([::], OutOfPasses).

Definition intervened_method passes (x0 : State) (draws : seq (R * R)) (all_lots : seq R) :=
  go_on passes 0 0 true (Situation x0 (map (@was_true _ _) (interventions m)) [::] all_lots) draws.

End Passes.
