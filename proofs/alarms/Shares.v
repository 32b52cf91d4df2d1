(* The shipped split of alpha: from the tests of a family up to a whole run. *)
From Ssaref Require Export alarms.Evidence alarms.ShippedShares.

(* A share is an alpha and the number of parts into which it has been cut. *)
Definition is_share (share : R * R) := 0 < fst share /\ 0 < snd share.

Section Shares.
Context {X : Type} (law : list X -> distribution X).
Notation event := (list X -> Prop).

Definition stays_within (share : R * R) (alarm : event) := chance_at_most law alarm (level share).

Definition any_of {I} (members : list I) (alarm : I -> event) : event :=
  fun h => exists i, In i members /\ alarm i h.

Lemma equal_parts {I} (members : list I) alarm part whole :
  (forall i, In i members -> chance_at_most law (alarm i) part) ->
  INR (length members) * part <= whole -> chance_at_most law (any_of members alarm) whole.
Proof.
  intros each le; apply (weaker_chance _ _ _ _ _
    (union_bound law members alarm (fun _ => part) each)); auto.
  now rewrite sum_const.
Qed.

(* [KIT-4] The data may pick which test of a family is reported. *)
Theorem family_keeps_level {I} (tests : list I) (evidence : I -> list X -> R)
  (picked : list X -> I) :
  (forall i, In i tests -> keeps_level law (evidence i)) -> (forall h, In (picked h) tests) ->
  keeps_level law (fun h => corrected (evidence (picked h) h) (INR (length tests))).
Proof.
  intros each listed level positive.
  assert (size : 0 < INR (length tests)) by (apply length_positive; intros ->; apply (listed [])).
  refine (weaker_chance _ _ _ _ _ (equal_parts tests _ _ level
    (fun i inside => each i inside _ (Rdiv_lt_0_compat _ _ positive size)) _) _ (Rle_refl _)).
  - apply Req_le; field; lra.
  - intros h enough; exists (picked h); split; auto; unfold corrected in enough; rewrite ln_div;
      lra.
Qed.

(* [KIT-4] And which family of several that are merged into one. *)
Theorem merging_keeps_level {I} (families : list I) evidence (tests : I -> R)
  (picked : list X -> I) :
  (forall i, In i families -> 0 < tests i /\
    keeps_level law (fun h => corrected (evidence i h) (tests i))) ->
  (forall h, In (picked h) families) ->
  keeps_level law (fun h =>
    corrected (evidence (picked h) h) (merged_tests (tests (picked h)) (INR (length families)))).
Proof.
  intros each listed level positive.
  assert (size : 0 < INR (length families))
    by (apply length_positive; intros ->; apply (listed [])).
  refine (weaker_chance _ _ _ _ _
    (family_keeps_level families _ picked
      (fun i inside => proj2 (each i inside)) listed level positive) _ (Rle_refl _)).
  intros h; unfold corrected, merged_tests; rewrite ln_mult; auto; [lra|now apply each].
Qed.

(* [KIT-4] A case's judge. *)
Theorem case_stays_within {I} (signals : list I)
  (evidence tests : I -> list X -> R) families share :
  is_share share -> 0 < families -> fits (INR (length signals)) families ->
  (forall i, In i signals -> keeps_level law (fun h => corrected (evidence i h) (tests i h))) ->
  stays_within share
    (any_of signals (fun i h => is_significant (evidence i h) (tests i h) families share)).
Proof.
  intros [? ?] ? room each.
  assert (positive : 0 < fst share / (snd share * families)) by (apply Rdiv_lt_0_compat; nra).
  apply (equal_parts signals _ _ _ (fun i inside => each i inside _ positive)).
  replace (level share) with (families * (fst share / (snd share * families)))
    by (unfold level; field; lra).
  now apply Rmult_le_compat_r; [apply Rlt_le|].
Qed.

(* Each of [count] alarms, numbered from 0, stays within the share. *)
Definition each_within (count : nat) share (alarm : nat -> event) :=
  forall k, (k < count)%nat -> stays_within share (alarm k).

Lemma numbered_parts count part alarm whole : each_within count part alarm ->
  INR count * level part <= whole -> chance_at_most law (any_of (below count) alarm) whole.
Proof.
  intros each le; apply (equal_parts _ _ (level part)); [intros k; rewrite in_below; apply each|].
  unfold below; now rewrite seq_length.
Qed.

(* [KIT-4] The readings of an audit's table. *)
Theorem audit_stays_within share readings alarm : is_share share -> (0 < readings)%nat ->
  each_within readings (table_share (INR readings) share) alarm ->
    stays_within share (any_of (below readings) alarm).
Proof.
  intros [? ?] some%lt_0_INR each; apply (numbered_parts _ _ _ _ each), Req_le.
  unfold level; cbn [table_share fst snd]; field; lra.
Qed.

Lemma restated_stay_within share alarm : 0 < snd share ->
  each_within restated_forms (restated_share share) alarm ->
    stays_within share (any_of (below restated_forms) alarm).
Proof.
  intros ? each; apply (numbered_parts _ _ _ _ each), Req_le; unfold level; simpl; field; lra.
Qed.

Section Plan.
Context {Case : Type} (pools experiments : list Case).
Variables (substitutes : Case -> nat) (is_restatable : Case -> Prop).
Variables pool_alarm own_alarm : Case -> event.
Variables substitute_alarm restated_alarm : Case -> nat -> event.

Definition experiment_alarm case : event := fun h =>
  (own_alarm case h \/ any_of (below (substitutes case)) (substitute_alarm case) h) \/
  is_restatable case /\ any_of (below restated_forms) (restated_alarm case) h.

(* [KIT-4] The planned cases of a check, with all their substitutes and restated forms. *)
Theorem plan_stays_within run :
  let share := experiment_share experiments substitutes is_restatable run in
  is_share run ->
  (forall case, In case pools -> stays_within (pool_share pools run) (pool_alarm case)) ->
  (forall case, In case experiments ->
     stays_within share (own_alarm case) /\
     each_within (substitutes case) (substitute_share (INR (substitutes case)) share)
       (substitute_alarm case) /\
     (is_restatable case ->
      each_within restated_forms (restated_share share) (restated_alarm case))) ->
  stays_within run (fun h => any_of pools pool_alarm h \/ any_of experiments experiment_alarm h).
Proof.
  intros share [? ?] for_pools for_experiments.
  assert (half : 0 < level run / 2) by (repeat apply Rdiv_lt_0_compat; lra).
  unfold stays_within; rewrite (double_var (level run)); apply chance_of_either.
  { apply (equal_parts _ _ _ _ for_pools); destruct pools as [|first rest] eqn:listed;
      [simpl; lra|].
    pose proof (length_positive (first :: rest) ltac:(easy)).
    unfold level; cbn [pool_share fst snd]; rewrite sum_const; apply Req_le; field; lra. }
  set (parts case := 1 + indicator (0 < INR (substitutes case)) + indicator (is_restatable case)).
  pose proof (Rmax_l 1 (sum experiments parts)); pose proof (Rmax_r 1 (sum experiments parts)).
  assert (cut : snd share = snd run * (2 * Rmax 1 (sum experiments parts))) by reflexivity.
  assert (positive : 0 < snd share) by nra.
  assert (all_parts : level run / 2 = Rmax 1 (sum experiments parts) * level share).
  { unfold level; rewrite cut; simpl; field; lra. }
  refine (weaker_chance _ _ _ _ _
    (union_bound law experiments experiment_alarm (fun case => parts case * level share) _)
    (fun _ alarm => alarm) _); [|rewrite sum_scale_right; nra].
  intros case inside; destruct (for_experiments case inside) as [own [substituted restated]].
  unfold parts; rewrite !Rmult_plus_distr_r, Rmult_1_l; repeat apply chance_of_either; auto.
  - apply (numbered_parts _ _ _ _ substituted); pose proof (pos_INR (substitutes case)).
    destruct (indicator_cases (0 < INR (substitutes case))) as [[? ->]|[? ->]].
    + apply Req_le; unfold level; cbn [substitute_share fst snd]; field; lra.
    + replace (INR (substitutes case)) with 0 at 1 by lra; lra.
  - destruct (indicator_cases (is_restatable case)) as [[yes ->]|[no ->]].
    + apply (weaker_chance _ _ _ _ _ (restated_stay_within share _ positive (restated yes)));
        [tauto|lra].
    + apply (weaker_chance _ _ _ _ _ (chance_of_nothing law)); [tauto|lra].
Qed.

End Plan.

(* [KIT-4] A check that goes on past its plan, to any number of extra cases. They count from 1. *)
Theorem open_ended_stays_within run planned_alarm extras extra_alarm restated_alarm :
  is_share run -> stays_within (planned_share run) planned_alarm ->
  (forall k, let share := extra_share (INR (S k)) run in
     stays_within share (extra_alarm k) /\
       each_within restated_forms (restated_share share) (restated_alarm k)) ->
  stays_within run (fun h => planned_alarm h \/
    any_of (below extras)
      (fun k h => extra_alarm k h \/ any_of (below restated_forms) (restated_alarm k) h) h).
Proof.
  intros [? ?] planned extra; set (each k := level (extra_share (INR (S k)) run)).
  refine (weaker_chance _ _ _ _ _ (chance_of_either law _ _ _ _ planned
    (union_bound law (below extras) _ (fun k => each k + each k) _)) (fun _ alarm => alarm) _).
  - intros k _; destruct (extra k) as [own restated]; apply chance_of_either; auto.
    apply restated_stay_within; auto; cbn [extra_share snd]; pose proof (pos_INR k); rewrite S_INR.
    repeat apply Rmult_lt_0_compat; lra.
  - assert (spent : sum (below extras) (fun k => each k + each k)
      = level run / 2 - level run / 2 / (INR extras + 1)).
    { induction extras as [|n IH]; [simpl; field|]; rewrite sum_last, IH; pose proof (pos_INR n).
      unfold each, level; cbn [extra_share fst snd]; rewrite S_INR; field; lra. }
    assert (0 < level run / 2 / (INR extras + 1))
      by (pose proof (pos_INR extras); repeat apply Rdiv_lt_0_compat; lra).
    assert (level (planned_share run) = level run / 2) by (unfold level; simpl; field; lra); lra.
Qed.

End Shares.
