(* The side of a grid time on which the kernel puts an event is the true one. *)
From Coq Require Import Reals ZArith.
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
apply clock_error in run as [run visible]; [| apply enough | easy].
pose proof (margin_decides _ _ _ _ _ _ _ enough run fits stored (visible begun)) as decides.
split; [apply (decides _ (fused_margin _ _ _ _ _ enough run))
  | apply (decides _ (plain_margin _ _ _ _ _ enough run))].
Qed.
