(* Data that meet the hypotheses of this folder's theorems. *)
From Ssaref Require Import law.Examples alarms.Events alarms.Cells alarms.Rivals alarms.Shares.

Definition coin (_ : list bool) : distribution bool :=
  finite_law [true; false] (fun _ => 1 / 2) ltac:(intros; lra) ltac:(simpl; lra).

Lemma is_exact {X} (term : list X -> X -> R) : is_near (running term) (fun _ => 0) term.
Proof. intros h; rewrite Rminus_diag_eq, Rabs_R0; auto with real. Qed.

Lemma heads_and_tails : indicator (true = true) = 1 /\ indicator (false = true) = 0.
Proof. split; [apply indicator_true|apply indicator_false]; easy. Qed.

(* A stake that heads doubles and tails loses reaches 2 with the chance 1/2: the bound is tight. *)
Fixpoint stake (h : list bool) : R :=
  match h with nil => 1 | x :: past => if x then 2 * stake past else 0 end.

Example doubling : chance_at_most coin (fun h => 1 / (1 / 2) <= stake h) (1 / 2).
Proof.
  apply ville; simpl; try lra; intros h; split; [induction h as [|[] h]; simpl; lra|].
  apply exact_mean; simpl; lra.
Qed.

Example doubling_is_tight bound : chance_at_most coin (fun h => 1 / (1 / 2) <= stake h) bound ->
  1 / 2 <= bound.
Proof.
  intros known; apply (bound_is_above_chance _ _ _ 1 _ known); right; split; [simpl; lra|].
  exists (fun x : bool => if x then 1 else 0); split; [intros []|]; simpl; lra.
Qed.

Example either_of_two : chance_at_most coin
  (fun h => exists i, In i [true; false] /\ 1 / (1 / 2) <= stake h)
    (sum [true; false] (fun _ => 1 / 2)).
Proof. apply (union_bound coin _ (fun _ h => 1 / (1 / 2) <= stake h)); intros; apply doubling. Qed.

Example heads_are_compensated :
  compensates coin (fun _ x => indicator (x = true)) (fun _ _ => 1 / 2).
Proof.
  apply (chance_compensates coin (fun _ x => x = true)); intros; simpl; pose proof heads_and_tails;
    lra.
Qed.

Example poisson_counts_are_compensated :
  compensates (fun _ => poisson_law 1 Rle_0_1) (fun _ k => INR k) (fun _ _ => 1).
Proof. now apply (mean_compensates _ (fun _ k => k) _ (fun _ => Rle_0_1)). Qed.

Lemma tosses_are_draws : are_draws coin [true; false] (fun _ => 1 / 2) (fun x => x) (fun _ => True).
Proof. repeat split; [repeat constructor; simpl; intuition congruence|intros []; simpl; auto]. Qed.

Example scores_of_a_rough_law : is_evidence coin (fun h => score_evidence [true; false]
  (fun x => if x then 1 else 0) (fun _ => 0.49) (counts (fun x => x) (fun _ => True) h) 0.5 0.02).
Proof.
  apply (scores_give_evidence _ _ _ _ _ tosses_are_draws); [intros; lra|easy|].
  simpl; rewrite Rabs_pos_eq; lra.
Qed.

Example ratio_of_all_heads : is_evidence coin (fun h => ratio_evidence [true; false]
  (counts (fun x => x) (fun _ => True) h) (fun x => if x then 1 else 0) (fun _ => 0.51)).
Proof. apply (ratios_give_evidence _ _ _ _ _ tosses_are_draws); [intros []|easy|intros]; lra. Qed.

Example one_rival : let score _ (is_higher : bool) := if is_higher then 1 else -1 in
  is_evidence coin (fun h => rival_evidence (running score h) (running (fun _ _ => 1) h)).
Proof.
  apply (rivals_give_evidence coin _ (fun _ => 1)); intros h; split; [intros []|simpl]; lra.
Qed.

Example mixture_of_nothing : is_evidence coin (fun _ => mixture (fun _ => 0)).
Proof.
  apply (mixture_is_evidence coin (fun _ _ => 0)); intros _; exists (fun _ => 1); rewrite exp_0.
  repeat split; auto using exact_mean, mean_const with real.
Qed.

(* From here on the data are the procedure's first steps on a counter, with the horizon 1. *)
Definition pairs (_ : list (R * R)) := ideal_pair.

Example choices_give_evidence : exists observed expected trials,
  is_evidence pairs (fun h => trial_evidence (observed h) (expected h) (trials h) 0 0).
Proof.
  do 3 eexists; exact (trials_give_evidence pairs _ _ _ _ _ _ _
    (choices_are_trials (clock S) 1 (fun _ => 0) (fun _ => O) (fun _ j => j = O) (fun _ _ => True))
    (is_exact _) (is_exact _)).
Qed.

Definition outcome := next_outcome (clock S) 1 (fun _ => 0) (fun _ => O).
Definition clock_evidence h := event_evidence
  (running (fun h pair => indicator (fires (fun _ _ => True) (outcome h pair))) h)
  (running (fun h pair => group_rate (clock S) (fun _ => O) (fun _ _ => True) h
                          * watched 1 (fun _ => 0) h (outcome h pair)) h)
  0 0.

Example clock_keeps_level : keeps_level pairs clock_evidence.
Proof.
  apply evidence_keeps_level; exact (events_give_evidence pairs _ _ _ _ _ _
    (rate_compensates (clock S) 1 (fun _ => 0) (fun _ => O) (fun _ _ => True) (fun _ => Rle_0_1))
    (is_exact _) (is_exact _)).
Qed.

(* A case with two signals, each the best of three families of five such tests. *)
Definition alarm share := any_of (below 2) (fun _ h =>
  is_significant (clock_evidence h) (merged_tests (INR 5) (INR 3)) 26 share).

Example case_of_clock_tests share : is_share share -> stays_within pairs share (alarm share).
Proof.
  intros positive; apply (case_stays_within pairs (below 2) (fun _ => clock_evidence)
    (fun _ _ => _)); auto;
    [lra|unfold fits; simpl; lra|intros _ _].
  apply (merging_keeps_level pairs (below 3) (fun _ => clock_evidence) (fun _ => INR 5)
    (fun _ => O)); [|simpl; auto].
  split; [simpl; lra|].
  apply (family_keeps_level pairs (below 5) (fun _ => clock_evidence) (fun _ => O)); simpl;
    auto using clock_keeps_level.
Qed.

Example audit_of_two_readings :
  stays_within pairs (1e-6, 1) (any_of (below 2) (fun _ => alarm (table_share (INR 2) (1e-6, 1)))).
Proof.
  apply audit_stays_within;
    [split; simpl; lra|lia|intros k _; apply case_of_clock_tests; split; simpl; lra].
Qed.

(* One pooled case, two cases with three substitutes and restated forms, and 100 extra cases. *)
Example open_ended_check :
  let run := (1e-6, 1) in let planned := planned_share run in
  let share := experiment_share (below 2) (fun _ => 3%nat) (fun _ => True) planned in
  let extra k := extra_share (INR (S k)) run in
  stays_within pairs run (fun h =>
    (any_of (below 1) (fun _ => alarm (pool_share (below 1) planned)) h \/
     any_of (below 2) (experiment_alarm (fun _ => 3%nat) (fun _ => True) (fun _ => alarm share)
       (fun _ _ => alarm (substitute_share (INR 3) share))
         (fun _ _ => alarm (restated_share share))) h) \/
    any_of (below 100) (fun k h =>
      alarm (extra k) h \/ any_of (below restated_forms)
        (fun _ => alarm (restated_share (extra k))) h) h).
Proof.
  assert (cut : forall alpha parts k, is_share (alpha, parts) -> 0 < k ->
    is_share (alpha, parts * k)).
  { intros alpha parts k [? ?] ?; split; simpl in *; nra. }
  assert (whole : is_share (1e-6, 1)) by (split; simpl; lra).
  assert (at_least_1 : forall x, 0 < 2 * Rmax 1 x) by (intros x; pose proof (Rmax_l 1 x); lra).
  intros run planned share extra; apply open_ended_stays_within; auto.
  - apply plan_stays_within; [apply cut; auto; lra| |repeat split; [|intros k _|intros _ k _]];
      intros;
      apply case_of_clock_tests; repeat apply cut; auto; simpl; lra.
  - intros k; pose proof (lt_0_INR (S k) ltac:(lia)).
    split; [|intros j _]; apply case_of_clock_tests; do 2 try apply cut; auto; nra.
Qed.
