(* The side of a grid time on which the kernel puts an event is the true one. *)
From Coq Require Import Reals ZArith Lra.
From Flocq Require Import Raux.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Rates Clock Margins.
Local Open Scope R_scope.

(* The double [mark] stands for the grid time [due], as a share of the horizon. *)
Definition marks (mark : double) (due : R) := finite mark /\ value mark = rounded due.

(* [ENS-2] [STOP-2] *)
Theorem grid_side_is_exact plan roundings steps time carry bias t memory due :
  (0 <= roundings <= 2 ^ 40)%Z -> error plan = relative_error roundings ->
  (0 < steps <= 2 ^ 52)%Z -> ran (gamma_of roundings) steps (time, carry, bias) t ->
  marks (memory DUE) due ->
  (is_early plan memory (time, carry, bias) = true -> t < due) /\
  (is_before time bias (error plan) (memory DUE) = true -> t < due) /\
  (is_after time bias (error plan) (memory DUE) = true -> due < t).
Proof.
intros few enough%(relative_error_covers _ _ few) [begun short] run [fits stored].
apply clock_error in run as (run & _ & visible); [| apply enough | easy].
pose proof (margin_decides _ _ _ _ _ _ _ enough run fits stored (visible begun)) as decides.
split; [apply (decides _ (fused_margin _ _ _ _ _ enough run))
  | apply (decides _ (plain_margin _ _ _ _ _ enough run))].
Qed.

(* The true time is on the same side of [mark] as the computed one, and is not at it. *)
Definition same_side (computed t mark : R) :=
  (computed < mark -> t < mark) /\ (mark <= computed -> mark < t).

(* [ENS-2] [STOP-2] *)
Theorem handed_over_side_is_exact roundings steps (time carry bias : double) t cut wait mark :
  (0 <= roundings <= 2 ^ 40)%Z -> (steps <= 2 ^ 52)%Z ->
  ran (gamma_of roundings) steps (time, carry, bias) t -> is_cut cut wait ->
  is_clear (time + carry + cut) bias mark (relative_error roundings) = true ->
  same_side (time + carry + cut) (t + wait) mark.
Proof.
intros few short run [? ?%Rabs_le_inv] clear.
destruct (relative_error_covers (Build_KernelPlan (relative_error roundings) 0 0) _ few eq_refl)
  as (_ & small & wide).
apply clock_error in run as ((_ & ? & [? _] & size & ?%Rabs_le_inv) & ?%Rabs_le_inv & _); auto.
apply clear_by_margin in clear; auto; cbn [error] in wide; destruct size as [? _].
assert (0 <= UNDERFLOW) by (evaluate UNDERFLOW; lra).
set (gamma := gamma_of _) in *.
assert (0 <= gamma * time /\ 0 <= gamma * wait) by (split; apply Rmult_le_pos; lra).
assert (0.999 * (time + wait) * (1.005 * gamma + 20 * u)
        <= (time + carry + cut) * relative_error roundings) by (apply Rmult_le_compat; lra).
unfold same_side; split_Rabs; lra.
Qed.
