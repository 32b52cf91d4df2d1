(* The procedure's own steps meet the hypotheses of the tests on an event log. *)
From Ssaref Require Import Selection Procedure.
From Ssaref Require Export law.StepMean alarms.Counts.

Section Events.
Context {State : Type} (m : model reals State) (horizon : R).
(* The pairs so far decide the time and the state of the next step, in whichever run it is, and
   the group of channels that is counted there. The group is empty outside a stratum. *)
Variables (now : list (R * R) -> R) (here : list (R * R) -> State)
  (group : list (R * R) -> nat -> Prop).
Hypothesis early : forall h, now h <= horizon.
Let c := chain_of m.

Definition next_outcome h pair := step m horizon None 0 (now h) (here h) (Some pair).
Definition group_rate h :=
  sum (channels c (here h)) (fun j => rate c (here h) j * indicator (group h j)).

Definition fires (wanted : R -> nat -> Prop) (o : outcome reals State) : Prop :=
  match o with Fire e => wanted (time e) (channel e) | Stop _ => False end.

(* The horizon cuts the last wait short. The maximum matters only for an impossible E < 0. *)
Definition watched h (o : outcome reals State) : R :=
  Rmax 0 (match o with Fire e => time e | Stop _ => horizon end - now h).

Lemma group_rate_range h : 0 <= group_rate h <= total c (here h).
Proof.
  split; [apply sum_nonnegative|apply sum_le]; intros j _;
    pose proof (rate_nonnegative _ c (here h) j); pose proof (indicator_range (group h j)); nra.
Qed.

(* [KIT-4] [LAW-3] The integral of a group's rate over time compensates its events. *)
Theorem rate_compensates : compensates (fun _ => ideal_pair)
  (fun h pair => indicator (fires (fun _ => group h) (next_outcome h pair)))
  (fun h pair => group_rate h * watched h (next_outcome h pair)).
Proof.
  intros h; pose proof (group_rate_range h) as range; split;
    [intros; apply Rmult_le_pos; [lra|apply Rmax_l]|].
  intros theta; apply exact_mean; set (w := exp theta - 1); unfold next_outcome.
  destruct (total_nonnegative c (here h)) as [live|rest].
  2: { apply (same_mean _ _ _ _ _ (mean_const _ 1)); auto; intros pair;
         replace (group_rate h) with 0 by lra.
       destruct (step_at_rest m horizon None 0 (now h) (here h) (Some pair) (eq_sym rest))
         as [reason ->].
       rewrite indicator_false, <- exp_0 by easy; f_equal; ring. }
  set (f o := exp (theta * indicator
    (fires (fun _ => group h) o) - group_rate h * watched h o * w)).
  set (tilted := total c (here h) + group_rate h * w).
  eapply same_mean; [apply (step_mean_by_primitive m horizon None 0 (now h)
    (here h) live ltac:(easy) (early h) f
    (fun s => tilted * exp (- (tilted * s))) (fun s => - exp (- (tilted * s))))|easy|].
  - intros s ge0; fold c.
    rewrite (sum_ext _ _ (fun j => exp (- (group_rate h * s * w))
      * (rate c (here h) j + rate c (here h) j * indicator (group h j) * w))).
    + rewrite sum_scale, sum_plus, sum_scale_right, <- Rmult_assoc, <- exp_plus, Rmult_comm.
      do 2 f_equal; unfold tilted; ring.
    + intros j _; unfold f, fired, watched; cbn [fires time channel].
      replace (now h + s - now h) with s by ring; rewrite Rmax_right by easy; unfold Rminus;
        rewrite exp_plus.
      destruct (indicator_cases (group h j)) as [[_ ->]|[_ ->]];
        rewrite ?Rmult_1_r, ?Rmult_0_r, ?exp_0; unfold w; ring.
  - intros s; now auto_derive.
  - intros s; auto_derive; auto; ring.
  - unfold f, watched; fold c;
      rewrite indicator_false, Rmax_right by (easy || specialize (early h); lra).
    rewrite <- exp_plus, !Rmult_0_r, Ropp_0, exp_0.
    replace (- (_ * _) + _) with (- (tilted * (horizon - now h))) by (unfold tilted; ring); ring.
Qed.

(* [KIT-4] [LAW-2] Among events at any chosen times, the group's are trials with the chance
   group rate / total rate. *)
Theorem choices_are_trials (chosen : list (R * R) -> R -> Prop) : are_trials (fun _ => ideal_pair)
  (fun h pair => fires (fun t _ => chosen h t) (next_outcome h pair))
  (fun h pair => fires (fun t j => chosen h t /\ group h j) (next_outcome h pair))
  (fun h => group_rate h / total c (here h)).
Proof.
  intros h; pose proof (group_rate_range h) as range; unfold next_outcome.
  split; [|split; [intros pair; destruct step; simpl; tauto|]];
    destruct (total_nonnegative c (here h)) as [live|rest].
  - split; [apply Rdiv_le_0_compat|apply Rle_div_l]; lra.
  - replace (group_rate h) with 0 by lra; unfold Rdiv; lra.
  - assert (nothing : forall f : R -> R, (forall u, f u = 0) -> is_RInt f 0 1 0).
    { intros f zero; rewrite <- (Rmult_0_r (1 - 0)) at 2; apply flat_integral; auto with real. }
    exists (fun _ => 0); split; auto; intros v _.
    eapply is_RInt_ext; [intros u _; rewrite (step_in_motion m _ None _ _ _ _ u live) by easy;
      reflexivity|].
    cbv zeta; fold c; set (arrival := now h + _).
    destruct Rle_dec; cbn [ssrbool.is_left fires time channel];
      [apply nothing; intros; rewrite indicator_false; [ring|easy]|].
    destruct (indicator_cases (chosen h arrival)) as [[yes ->]|[no ->]];
      [|apply nothing; intros; rewrite indicator_false; [ring|tauto]].
    apply (same_integral _ _ _ _ _ _
      (mean_over_channels m (here h)
        (fun j => indicator (group h j) - group_rate h / total c (here h)) live)); [lra| |].
    + intros u _; rewrite Rmult_1_r; f_equal; apply indicator_iff; tauto.
    + fold c; rewrite (sum_ext _ _ _ (fun j _ => Rmult_minus_distr_l _ _ _)), sum_minus,
        sum_scale_right.
      fold (group_rate h) (total c (here h)); field; lra.
  - apply (same_mean _ _ _ _ _ (mean_const _ 0)); auto; intros pair.
    destruct (step_at_rest m horizon None 0 (now h) (here h) (Some pair) (eq_sym rest))
      as [reason ->].
    cbn [fires]; rewrite indicator_false; [ring|easy].
Qed.

End Events.
