(* What interventions do at one time, as in core/settling.py, over any ordered field.
   A state holds the counts and the parameters. This file only defines. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* A path ends as the direct method's can, in an endless cascade, or with too few passes allowed. *)
Inductive ending := Ended of status | Cascade | OutOfPasses.
Inductive cause := Channel of nat | Intervention of nat.
Inductive reading := At | After | Either.

Section Settling.
Variables (R : realFieldType) (State : Type).

(* Each formula reads the time and the state. The new values are given as the change they make. *)
Record intervention := {
  trigger : R -> State -> bool;
  delay : R -> State -> R;
  priority : option (R -> State -> R);
  new_values : R -> State -> State -> State;
  is_persistent : bool;
  was_true : bool;
  uses_trigger_values : bool
}.

(* The rates and the end of the phase that holds just after a time, and a time within that phase. *)
Record timed_model := {
  phase_rates : R -> State -> seq R;
  phase_end : R -> State -> option R;
  within_phase : R -> State -> R;
  jumps : State -> nat -> State;
  allowed : State -> bool;
  interventions : seq intervention
}.

Record change := Change { moment : R; why : cause; result : State }.
Record pending := Pending { due : R; number : nat; what : intervention; taken : State -> State }.

(* Each trigger's value when last read, what is pending in order of time, and the lots left. *)
Record situation :=
  Situation { current : State; truths : seq bool; queue : seq pending; lots : seq R }.

Variables (m : timed_model) (t : R).

Definition holds (when : reading) (i : intervention) (x : State) : bool :=
  let after := trigger i (within_phase m t x) x in
  match when with At => trigger i t x | After => after | Either => trigger i t x || after end.

Fixpoint insert (p : pending) (l : seq pending) : seq pending :=
  if l is first :: later then if due p < due first then p :: l else first :: insert p later
  else [:: p].

(* INT-3, for the interventions from number k on. A negative delay gives None. *)
Fixpoint schedule when x k (those : seq intervention) (before : seq bool) (l : seq pending) :=
  if those is i :: others then
    let was := head false before in
    let go_on := schedule when x k.+1 others (behead before) in
    if holds when i x && ~~ was then
      if delay i t x < 0 then None
      else go_on (insert (Pending (t + delay i t x) k i (new_values i t x)) l)
    else if was && ~~ holds when i x && ~~ is_persistent i then go_on [seq p <- l | number p != k]
    else go_on l
  else Some l.

Definition read_triggers when (now : situation) : option situation :=
  let x := current now in
  omap (fun l => Situation x [seq holds when i x | i <- interventions m] l (lots now))
    (schedule when x 0 (interventions m) (truths now) (queue now)).

(* INT-5: the index of the first of those that are due, and the lots that are then left. *)
Definition first_of (ready : seq pending) (now : situation) : nat * seq R :=
  let ranks := [seq omap (fun f => f t (current now)) (priority (what p)) | p <- ready] in
  if pmap id ranks is rank :: others then
    let highest := foldr Num.max rank others in
    let tied := [seq k <- iota 0 (size ready) | nth None ranks k == Some highest] in
    if tied is [:: only] then (only, lots now)
    else (nth 0%N tied (select (nseq (size tied) 1) (head 0 (lots now))), behead (lots now))
  else (0%N, lots now).

(* INT-4: read the triggers and make one execution, until none is due. At most [spare] are made. *)
Fixpoint execute_due (spare : nat) when (before : situation) : seq change * (situation + ending) :=
  if read_triggers when before is Some now then
    let l := queue now in
    if take (find (fun p => t < due p) l) l is (first :: _) as ready then
      if spare is fewer.+1 then
        let: (k, unused) := first_of ready now in
        let p := nth first ready k in
        let x := current now in
        let y := (if uses_trigger_values (what p) then taken p else new_values (what p) t x) x in
        if allowed m y then
          let rest := execute_due fewer when
            (Situation y (truths now) (take k l ++ drop k.+1 l) unused) in
          (Change t (Intervention (number p)) y :: rest.1, rest.2)
        else ([::], inr (Ended IllegalState))
      else ([::], inr Cascade)
    else ([::], inl now)
  else ([::], inr (Ended IllegalState)).

(* At an instant the triggers are read at the time itself, and then just after it. *)
Definition settle (most : nat) (is_instant : bool) (before : situation) :=
  if ~~ is_instant then execute_due most After before
  else if read_triggers At before is Some now then
    let first := execute_due most Either now in
    if first.2 is inl later then
      let second := execute_due (most - size first.1) After later in (first.1 ++ second.1, second.2)
    else first
  else ([::], inr (Ended IllegalState)).

End Settling.
