(* One trial of the random-sequential method, over any ordered field. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Trial.
Variables (R : realFieldType) (constants ways : seq R) (dt : R).

Definition mass_action_rates : seq R := mkseq (fun j => constants`_j * ways`_j) (size ways).

Definition trial_length : R := dt / total_rate ways.

(* The channel that fires, or None for a rejected trial. *)
Definition trial (u1 u2 : R) : option nat :=
  let j := select ways u1 in if u2 < constants`_j * dt then Some j else None.

End Trial.
