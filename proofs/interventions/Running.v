(* The procedure at the rationals, on reaction networks with interventions of a simple form.
   The tests evaluate it and compare the Python engine with the results. *)
From Coq Require Import ZArith QArith Qcanon.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure Rationals Execution.
From Ssaref Require Export interventions.Settling interventions.Passes.
Local Open Scope Z_scope.

(* a + b * (count number k). A parameter is one more count, which no channel changes. *)
Definition linear (formula : Z * Z * Z) (x : seq Z) : Z :=
  let: (a, b, k) := formula in a + b * nth 0 x (Z.to_nat k).

(* A count, or the time if there is none, is compared with a level. The signs that make it true are
   listed. *)
Definition comparison_holds (t : Qc) (x : seq Z) (test : option Z * seq Z * Qc) : bool :=
  let: (subject, signs, level) := test in
  let value := if subject is Some k then fraction (nth 0 x (Z.to_nat k)) 1 else t in
  has (Z.eqb (match Qccompare value level with Lt => -1 | Eq => 0 | Gt => 1 end)) signs.

(* The trigger is that all its comparisons hold, and the delay is in quarters. *)
Definition simple_intervention tests quarters rank (assignments : seq (Z * (Z * Z * Z)))
  (flags : Z * Z * Z) :=
  @Build_intervention rationals _
    (fun t x => all (comparison_holds t x) tests)
    (fun _ x => fraction (linear quarters x) 4)
    (omap (fun formula _ x => fraction (linear formula x) 1) rank)
    (fun _ x y => foldl (fun y a => set_nth 0 y (Z.to_nat a.1) (linear a.2 x)) y assignments)
    (flags.1.1 =? 1) (flags.1.2 =? 1) (flags.2 =? 1).

(* A switch multiplies its channel's rate by a factor from a time on. Thresholds are in order. *)
Definition timed_network highs reactions (switches : seq (Qc * Qc))
  (thresholds : seq rationals) those :=
  let plain := network highs reactions in
  let ends (t : rationals) := ohead [seq s <- thresholds | (t < s)%R] in
  @Build_timed_model rationals _
    (fun t x => [seq if (t < p.2.1)%R then p.1 else (p.1 * p.2.2)%Qc
                | p <- zip (rates plain x) switches])
    (fun t _ => ends t)
    (fun t _ => if ends t is Some s then ((t + s) * fraction 1 2)%Qc else (t + 1)%Qc)
    (jump plain) (inside plain) those.

(* The ending, and for each change: its time, its channel or minus its intervention, the state. *)
Definition run_intervened model (most passes : Z) x0 (horizon : Qc)
  (budget : option Z) draws lots :=
  let (changes, ending) := @intervened_method rationals (seq Z) model (Z.to_nat most) horizon
    (omap Z.to_nat budget) (Z.to_nat passes) x0 draws lots in
  let label c :=
    match c with Channel j => channel_number j | Intervention k => - channel_number k end in
  let row c := digits (@moment rationals _ c) ++ label (why c) :: result c in
  (ending, map row changes).
