(* Evidence from a count, among trials or against a compensator, with the shipped slacks. *)
From Ssaref Require Export alarms.Evidence.

(* The side of a range that the shipped code takes for each theta is the simulator's. *)
Lemma favourable_side theta :
  theta = 0 /\ exp theta - 1 = 0 \/ 0 < theta /\ 0 < exp theta - 1 /\ sign theta = 1 \/
  theta < 0 /\ exp theta - 1 < 0 /\ sign theta = -1.
Proof.
  pose proof exp_0; destruct (Rtotal_order 0 theta) as [up|[<-|down]]; [|lra|].
  - pose proof (exp_increasing _ _ up); rewrite sign_eq_1; lra.
  - pose proof (exp_increasing _ _ down); rewrite sign_eq_m1; lra.
Qed.

Lemma favourable_count theta observed count slack :
  Rabs (observed - count) <= slack -> theta * (observed - sign theta * slack) <= theta * count.
Proof.
  rewrite Rabs_le_between; destruct (favourable_side theta) as [[-> _]|[[? [_ ->]]|[? [_ ->]]]];
    nra.
Qed.

Section Counts.
Context {X : Type} (law : list X -> distribution X).
(* The figures that the judge has worked out from a history, which may be inexact. *)
Variables (observed expected expected_slack observed_slack : list X -> R).

Definition is_near (figure slack : list X -> R) term :=
  forall h, Rabs (figure h - running term h) <= slack h.

(* The count has at most the cumulant of a Poisson count whose mean is the compensator. *)
Definition compensates (count compensator : list X -> X -> R) := forall h,
  (forall x, 0 <= compensator h x) /\
  forall theta, mean_at_most law h
    (fun x => exp (theta * count h x - compensator h x * (exp theta - 1))) 1.

(* [KIT-4] *)
Theorem events_give_evidence count compensator :
  compensates count compensator ->
  is_near observed observed_slack count -> is_near expected expected_slack compensator ->
  is_evidence law (fun h =>
    event_evidence (observed h) (expected h) (expected_slack h) (observed_slack h)).
Proof.
  intros fair near_count near_mean; apply mixture_is_evidence; intros theta.
  apply (evidence_from_terms law _ _ (fun h => proj2 (fair h) theta)); intros h;
    rewrite running_linear.
  apply Rplus_le_compat; [apply favourable_count, near_count|apply Ropp_le_contravar].
  pose proof (running_nonnegative compensator h (fun h => proj1 (fair h))).
  specialize (near_mean h); rewrite Rabs_le_between in near_mean.
  destruct (favourable_side theta) as [[_ ->]|[[_ [? ->]]|[_ [? ->]]]]; unfold Rmax;
    destruct Rle_dec; nra.
Qed.

(* [KIT-4] A yes-or-no outcome is compensated by its chance. *)
Theorem chance_compensates (happens : list X -> X -> Prop) (chance : list X -> R) :
  (forall h, law h (fun x => indicator (happens h x)) (chance h)) ->
  compensates (fun h x => indicator (happens h x)) (fun h _ => chance h).
Proof.
  intros mean h; split.
  - intros _; apply (mean_le _ _ _ _ _ (mean_const _ 0) (mean h)); intros; apply indicator_range.
  - intros theta; set (cumulant := chance h * (exp theta - 1)).
    apply (weaker_mean _ _ _ _ _ _ (exact_mean _ _ _ _
      (mean_affine _ (exp (- cumulant) * (exp theta - 1)) (exp (- cumulant)) _ _ (mean h)))).
    + intros x; unfold Rminus at 1; rewrite exp_plus.
      destruct (indicator_cases (happens h x)) as [[_ ->]|[_ ->]];
        rewrite ?Rmult_1_r, ?Rmult_0_r, ?exp_0; lra.
    + pose proof (exp_above_tangent cumulant); pose proof (exp_inverse cumulant).
      pose proof (exp_pos (- cumulant)); unfold cumulant in *; nra.
Qed.

(* [KIT-4] So is a Poisson count by its mean. *)
Theorem mean_compensates (count : list X -> X -> nat) (mean : list X -> R)
  (ge0 : forall h, 0 <= mean h) :
  (forall h f m, poisson_law (mean h) (ge0 h) f m -> law h (fun x => f (count h x)) m) ->
  compensates (fun h x => INR (count h x)) (fun h _ => mean h).
Proof.
  intros is_poisson h; split; auto; intros theta; set (cumulant := mean h * (exp theta - 1)).
  pose proof (is_poisson h _ _ (poisson_generating (mean h) theta)) as generating.
  apply (weaker_mean _ _ _ _ _ _
    (exact_mean _ _ _ _ (mean_affine _ (exp (- cumulant)) 0 _ _ generating))).
  - intros x; unfold Rminus; rewrite exp_plus; lra.
  - fold cumulant; rewrite exp_inverse; lra.
Qed.

Section Trials.
(* Whether an outcome is a trial may itself be random. Given that it is, it succeeds with a chance
   that the past has fixed. *)
Variables (tried succeeded : list X -> X -> Prop) (chance : list X -> R).
Let trial h x := indicator (tried h x).
Let success h x := indicator (succeeded h x).

Definition are_trials := forall h,
  0 <= chance h <= 1 /\ (forall x, succeeded h x -> tried h x) /\
  law h (fun x => success h x - chance h * trial h x) 0.

Local Lemma generating_positive p theta : 0 <= p <= 1 -> 0 < 1 + p * (exp theta - 1).
Proof. pose proof (exp_pos theta); nra. Qed.

Local Lemma trials_are_whole h : running trial h = 0 \/ 1 <= running trial h.
Proof.
  induction h as [|x h IH]; simpl; auto; unfold trial at 1 3.
  destruct (indicator_cases (tried h x)) as [[_ ->]|[_ ->]]; lra.
Qed.

(* By concavity, the logarithm at each chance is under its tangent at any one chance q. *)
Local Lemma equal_chances_are_worst theta q h : are_trials -> 0 <= q <= 1 ->
  let w := exp theta - 1 in
  running (fun h x => trial h x * ln (1 + chance h * w)) h
  <= running trial h * ln (1 + q * w)
     + (running (fun h x => chance h * trial h x) h - q * running trial h) * w / (1 + q * w).
Proof.
  intros fair range w; induction h as [|x h IH]; simpl; [unfold Rdiv; lra|].
  pose proof (generating_positive q theta range) as at_q.
  pose proof (generating_positive _ theta (proj1 (fair h))) as at_p; fold w in at_p, at_q.
  pose proof (ln_below_tangent _ (Rdiv_lt_0_compat _ _ at_p at_q)) as tangent;
    rewrite ln_div in tangent by easy.
  replace (_ / _ - 1) with ((chance h - q) * w / (1 + q * w)) in tangent by (field; lra).
  apply (Rmult_le_compat_l (trial h x)) in tangent; [unfold Rdiv in *; lra|apply indicator_range].
Qed.

(* [KIT-4] *)
Theorem trials_give_evidence :
  are_trials -> is_near observed observed_slack success ->
  is_near expected expected_slack (fun h x => chance h * trial h x) ->
  is_evidence law (fun h =>
    trial_evidence (observed h) (expected h) (running trial h) (expected_slack h)
      (observed_slack h)).
Proof.
  intros fair near_count near_mean; apply mixture_is_evidence; intros theta;
    set (w := exp theta - 1).
  apply (evidence_from_terms law
    (fun h x => theta * success h x - trial h x * ln (1 + chance h * w) * 1)); intros h.
  - destruct (fair h) as [range [implies mean]]; pose proof (generating_positive _ theta range)
      as positive.
    fold w in positive; apply exact_mean,
      (same_mean _ _ _ _ _ (mean_affine _ (w / (1 + chance h * w)) 1 _ _ mean)); [|ring].
    intros x; unfold Rminus at 2; rewrite exp_plus, exp_Ropp; specialize (implies x);
      unfold success, trial.
    destruct (indicator_cases (succeeded h x)) as [[? ->]|[? ->]], (indicator_cases (tried h x))
      as [[? ->]|[? ->]];
      try tauto; rewrite ?Rmult_1_r, ?Rmult_1_l, ?Rmult_0_l, ?Rmult_0_r, ?exp_0, ?exp_ln by easy;
        unfold w in *; field; lra.
  - rewrite (running_linear theta success 1 (fun h x => trial h x * ln (1 + chance h * w))),
      Rmult_1_r.
    apply Rplus_le_compat; [apply favourable_count, near_count|apply Ropp_le_contravar].
    specialize (near_mean h); rewrite Rabs_le_between in near_mean.
    set (n := running trial h); set (sum_of_chances := running _ h) in near_mean.
    assert (within : 0 <= sum_of_chances <= n).
    { split; [apply running_nonnegative|apply running_le]; intros past x;
        destruct (fair past) as [? _]; pose proof (indicator_range (tried past x)); unfold trial;
          nra. }
    set (mean := Rmin _ n); set (q := mean / Rmax n 1).
    assert (clipped : 0 <= mean <= n /\ (sum_of_chances - mean) * w <= 0).
    { unfold mean, w; destruct (favourable_side theta) as [[_ ->]|[[_ [? ->]]|[_ [? ->]]]];
        unfold Rmin, Rmax; repeat destruct Rle_dec; nra. }
    assert (shared : 0 <= q <= 1 /\ q * n = mean).
    { unfold q; destruct (trials_are_whole h) as [none|some]; fold n in none || fold n in some.
      - replace mean with 0 by lra; unfold Rdiv; lra.
      - rewrite Rmax_left by easy; repeat split; [apply Rdiv_le_0_compat|apply Rle_div_l|field];
          lra. }
    destruct shared as [range product];
      apply (Rle_trans _ _ _ (equal_chances_are_worst theta q h fair range)).
    fold w n sum_of_chances; replace (1 - q + q * exp theta) with (1 + q * w) by (unfold w; ring).
    pose proof (Rinv_0_lt_compat _ (generating_positive q theta range)); rewrite product;
      unfold Rdiv, w in *; nra.
Qed.

End Trials.
End Counts.
