(* The proved functions at the rationals, on reaction networks, with integers in and out.
   The tests evaluate these and compare the Python engine with the results. *)
From Coq Require Import ZArith QArith Qcanon.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure Trial Rationals.
Local Open Scope Z_scope.

Notation rationals := Qc_realFieldType.

Definition fraction (numerator denominator : Z) : Qc := Q2Qc (numerator # Z.to_pos denominator).
Definition digits (x : Qc) : seq Z := [:: Qnum x; Zpos (Qden x)].

(* Its rate is offset + constant * ways, so an offset of 0 is mass action. *)
Record reaction := Reaction { offset : Qc; constant : Qc; consumed : seq Z; produced : seq Z }.

Fixpoint binomial (count : Z) (k : nat) : Z :=
  if k is S fewer then binomial count fewer * (count - Z.of_nat fewer) / Z.of_nat k else 1.

Definition ways (x : seq Z) (r : reaction) : Qc :=
  fraction (foldr Z.mul 1 [seq binomial p.1 (Z.to_nat p.2) | p <- zip x (consumed r)]) 1.

Definition react (x : seq Z) (r : reaction) : seq Z :=
  [seq p.1.1 - p.1.2 + p.2 | p <- zip (zip x (consumed r)) (produced r)].

Definition within (count : Z) (high : option Z) : bool :=
  (0 <=? count) && (if high is Some bound then count <=? bound else true).

Definition network (highs : seq (option Z)) (reactions : seq reaction) : model rationals (seq Z) :=
  @Model rationals _
    (fun x => [seq (offset r + constant r * ways x r)%Qc | r <- reactions])
    (fun x j => nth x (map (react x) reactions) j)
    (fun x => all2 within x highs).

Definition channel_number (j : nat) : Z := Z.of_nat j + 1.

(* The status, and for each event: the time's numerator and denominator, the channel, the counts. *)
Definition run_path highs reactions x0 (horizon : Qc) (budget : option Z) draws :=
  let (events, ending) :=
    direct_method (network highs reactions) horizon (omap Z.to_nat budget) x0 draws in
  let row e := digits (@time rationals _ e) ++ channel_number (channel e) :: state e in
  (ending, map row events).

(* The trial's length as a numerator and a denominator, then its channel or 0 for a rejection. *)
Definition run_trial reactions x (dt u1 u2 : Qc) : seq Z :=
  let counts := map (ways x) reactions in
  let fired := @trial rationals (map constant reactions) counts dt u1 u2 in
  rcons (digits (@trial_length rationals counts dt)) (oapp channel_number 0 fired).
