(* A model that meets the hypotheses of this folder's theorems, and its path. *)
From Coq Require Import ZArith Qcanon.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Procedure Rationals Execution.
From Ssaref Require Import interventions.Running interventions.Plain interventions.Properties.
Local Open Scope Z_scope.

Definition whole (n : Z) : rationals := fraction n 1.

(* X decays at the rate X, from X = 1. At the time 2, X rises by 5. *)
Definition decays := [:: Reaction (whole 0) (whole 1) [:: 1] [:: 0]].
Definition dosed := timed_network [:: None] decays [:: (whole 0, whole 1)] [:: whole 2]
  [:: simple_intervention [:: (None, [:: 0; 1], whole 2)] (0, 0, 0) None [:: (0, (5, 1, 0))]
    (1, 1, 1)].
Definition pairs : seq (rationals * rationals) :=
  [:: (whole 3, whole 0); (whole 3, whole 0); (whole 9, whole 0)].
Notation path budget := (intervened_method dosed 10 (whole 3) budget 10 [:: 1] pairs [::]).1.

(* The first wait passes the dose, so its pair is dropped. The second ends at 2 + 3/6. *)
Example dose_and_decay : run_intervened dosed 10 10 [:: 1] (whole 3) None pairs [::]
  = (Ended Horizon, [:: [:: 2; 1; -1; 6]; [:: 5; 2; 1; 5]]).
Proof. by vm_compute. Qed.

Example its_path_is_sound : is_sound dosed (whole 3) 0%R [:: 1] (path None).
Proof. by apply path_is_sound => // t x s /=; case: ifP => // later [<-]. Qed.

Example no_event_without_budget : (count (@is_event _ _) (path (Some 0%nat)) <= 0)%nat.
Proof. apply events_within_budget. Qed.

Example budget_cuts_the_path : exists rest, path None = path (Some 0%nat) ++ rest.
Proof. by apply smaller_budget_gives_start. Qed.

Example without_the_dose : let m := network [:: None] decays in
  (intervened_method (plain m) 10 (whole 3) None 10 [:: 1] pairs [::]).2
  = Ended (direct_method m (whole 3) None [:: 1] pairs).2.
Proof. by move=> m; rewrite plain_path. Qed.
