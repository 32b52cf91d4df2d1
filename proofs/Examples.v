(* Worked cases, which show that the hypotheses can be met and that every ending occurs. *)
From Coq Require Import ZArith Qcanon.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection Procedure Rationals Execution.
Local Open Scope Z_scope.

Definition whole (n : Z) : rationals := fraction n 1.
Definition gapped := map whole [:: 0; 1; 0; 3; 0].

Example gapped_meets_the_hypotheses : nonnegative gapped && (0 < total_rate gapped)%R.
Proof. by []. Qed.

Example picks_skip_the_gaps :
  map (select gapped) [:: whole 0; fraction 1 5; fraction 1 4; whole 1] = [:: 1; 1; 3; 3]%nat.
Proof. by []. Qed.

(* X -> nothing at the rate offset + X, from X = 2, with E = 1 each time. *)
Definition decay offset horizon budget pairs :=
  run_path [:: None] [:: Reaction offset (whole 1) [:: 1] [:: 0]] [:: 2] horizon budget
    (nseq pairs (whole 1, fraction 1 2)).
Definition first_event := [:: 1; 2; 1; 1].
Definition second_event := [:: 3; 2; 1; 0].

Example absorbed_before_budget :
  decay (whole 0) (whole 9) (Some 2) 2 = (Absorbed, [:: first_event; second_event]).
Proof. by []. Qed.

Example budget_before_horizon :
  decay (whole 0) (whole 1) (Some 1) 2 = (BudgetExhausted, [:: first_event]).
Proof. by []. Qed.

Example tie_is_not_applied : decay (whole 0) (fraction 3 2) None 2 = (Horizon, [:: first_event]).
Proof. by []. Qed.

Example too_few_draws : decay (whole 0) (whole 9) None 1 = (OutOfDraws, [:: first_event]).
Proof. by []. Qed.

Example negative_rate_before_budget :
  decay (whole (-3)) (whole 9) (Some 0) 2 = (IllegalState, [::]).
Proof. by []. Qed.
