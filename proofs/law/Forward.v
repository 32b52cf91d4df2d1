(* On a finite closed set of states, the chain's law solves the master equation. *)
From Ssaref Require Export law.Vectors.

Section Forward.
Context {State : Type} (c : chain State) (states : list State) (x0 : State).
Hypotheses (distinct : NoDup states) (start : In x0 states).
Hypothesis closed : forall x j, In x states -> 0 < rate c x j -> In (target c x j) states.

Let top_rate := 1 + sum states (total c).

Local Lemma top_positive : 0 < top_rate.
Proof.
  pose proof (sum_nonnegative states _ (fun x _ => total_nonnegative c x)); unfold top_rate; lra.
Qed.

Local Lemma top_above x : In x states -> total c x <= top_rate.
Proof.
  intros inside; rewrite <- (paired_at_state states distinct x (total c) inside).
  enough (paired states (at_state x) (total c) <= sum states (total c)) by (unfold top_rate; lra).
  apply sum_le; intros y _; pose proof (indicator_range (y = x));
    pose proof (total_nonnegative c y).
  unfold at_state; nra.
Qed.

Let steps := after_steps c states top_rate.

Lemma nothing_leaks k : forall x, In x states -> steps k (fun _ => 1) x = 1.
Proof.
  unfold steps; induction k as [|k IH]; intros x inside; simpl; rewrite indicator_true by easy;
    [ring|].
  unfold generator; rewrite IH by easy.
  replace (after_jump c _ x) with (total c x); [unfold Rdiv; ring|]; apply sum_ext; intros j _.
  destruct (rate_nonnegative _ c x j) as [live| <-]; [rewrite IH; auto|]; ring.
Qed.

(* The series is below the law for f and for 1 - f, and its terms for 1 sum to 1. *)
Lemma series_is_law f t : (forall y, 0 <= f y <= 1) -> 0 <= t ->
  sums_to (fun k => poisson (top_rate * t) k * steps k f x0) (mean_at c t f x0).
Proof.
  intros range ge0.
  assert (lower : forall g n, (forall y, 0 <= g y <= 1) -> series c states top_rate n g t x0
    <= mean_at c t g x0).
  { intros g n within; generalize
      (series_below c states _ top_positive top_above g 0 t n x0 within (Rle_refl 0) ge0).
    now rewrite Rplus_0_r, (functional_extensionality _ _ (mean_at_start c g)). }
  apply (is_lim_seq_le_le (fun n => mean_at c t f x0 - 1 + sum (below n) (poisson (top_rate * t))) _
    (fun _ => mean_at c t f x0)); [intros n; split; [|now apply lower]| |apply is_lim_seq_const].
  - generalize (lower (fun y => -1 * f y + 1) n ltac:(intros y; specialize (range y); lra)).
    rewrite (mean_at_linear c (-1) f (fun _ => 1)); eauto using range_is_bounded, bounded_const.
    unfold series; rewrite (sum_ext _ _
      (fun k => poisson (top_rate * t) k - poisson (top_rate * t) k * steps k f x0)).
    + rewrite sum_minus; pose proof (mean_at_range c (fun _ => 1) 1 t x0 ltac:(intros; lra) ge0).
      change (fun k => poisson (top_rate * t) k) with (poisson (top_rate * t)); lra.
    + intros k _; rewrite (after_steps_linear c states _ top_positive k (-1) f (fun _ => 1)).
      fold steps; rewrite nothing_leaks by easy; ring.
  - replace (mean_at c t f x0) with (mean_at c t f x0 - 1 + 1) at 1 by ring.
    apply is_lim_seq_plus'; [apply is_lim_seq_const|apply poisson_total].
Qed.

Let term k := power c states top_rate k (at_state x0).
Let coefficients y k := term k y / INR (fact k).

Lemma term_is_chance k y : In y states -> term k y = steps k (at_state y) x0.
Proof.
  intros inside; rewrite <- (paired_at_state states distinct y (term k) inside), paired_comm.
  unfold term; now rewrite paired_power, paired_at_state.
Qed.

Lemma converges_everywhere y r : In y states -> Rbar_lt (Rabs r) (CV_radius (coefficients y)).
Proof.
  intros inside; apply (Rbar_lt_le_trans _ (Rabs r + 1)); [simpl; lra|].
  apply (Lub_Rbar_correct (CV_disk (coefficients y))).
  apply (ex_series_le (V := R_CompleteNormedModule) _ (fun k => / INR (fact k) * (Rabs r + 1) ^ k)).
  - intros k; change (norm ?a) with (Rabs a); unfold coefficients, Rdiv;
      rewrite Rabs_Rabsolu, term_is_chance by easy.
    pose proof (after_steps_range c states _ top_positive top_above k (at_state y) 1
      (fun x => indicator_range _) x0).
    assert (0 <= / INR (fact k) * (Rabs r + 1) ^ k).
    { apply Rmult_le_pos; [apply Rlt_le, Rinv_0_lt_compat, INR_fact_lt_0|].
      apply pow_le; pose proof (Rabs_pos r); lra. }
    unfold steps; rewrite Rmult_assoc, Rabs_pos_eq; nra.
  - exact (ex_intro _ _ (proj1 (is_pseries_R _ _ _) (is_exp_Reals (Rabs r + 1)))).
Qed.

Let solution t y := exp (- (top_rate * t)) * PSeries (coefficients y) (top_rate * t).

Lemma solution_sums t y :
  In y states -> sums_to (fun k => poisson (top_rate * t) k * term k y) (solution t y).
Proof.
  intros; now apply poisson_power_series, PSeries_correct, CV_radius_inside, converges_everywhere.
Qed.

Lemma solution_derivative t y : In y states ->
  is_derive (fun t => solution t y) t (flow c states (solution t) y).
Proof.
  intros inside; pose proof top_positive; pose proof (converges_everywhere y (top_rate * t) inside)
    as radius.
  set (shifted := exp (- (top_rate * t)) * PSeries (PS_derive (coefficients y)) (top_rate * t)).
  enough (shifted = solution t y + flow c states (solution t) y / top_rate) as next.
  { replace (flow _ _ _ _) with (top_rate * (shifted - solution t y)) by (rewrite next; field; lra).
    unfold solution, shifted; auto_derive; [now apply ex_derive_PSeries|].
    rewrite (derivative_is _ _ _ (is_derive_PSeries _ _ radius)); ring. }
  apply (limit_unique (fun n => sum (below n) (fun k => poisson (top_rate * t) k * term (S k) y))).
  - apply poisson_power_series, (is_pseries_ext (PS_derive (coefficients y))).
    + intros k; unfold PS_derive, coefficients; rewrite fact_simpl, mult_INR; in_reals.
      field; auto using INR_fact_neq_0, not_0_INR.
    + now apply PSeries_correct, ex_pseries_derive.
  - set (partial n x := sum (below n) (fun k => poisson (top_rate * t) k * term k x)).
    apply (is_lim_seq_ext (fun n => partial n y + flow c states (partial n) y / top_rate)).
    + intros n; unfold flow, paired, partial; induction (below n) as [|k rest IH]; cbn [sum].
      * rewrite sum_zero; intros; unfold Rdiv; ring.
      * rewrite <- IH; unfold term; cbn [power]; fold (term k); unfold flow, paired.
        erewrite (sum_ext states) by (intros; rewrite Rmult_plus_distr_r, Rmult_assoc; reflexivity).
        rewrite sum_plus, sum_scale; unfold term; field; lra.
    + apply is_lim_seq_plus'; [now apply solution_sums|].
      apply is_lim_seq_mult'; [apply is_lim_seq_minus'|apply is_lim_seq_const].
      * apply limit_of_sum; intros; apply is_lim_seq_mult';
          [now apply solution_sums|apply is_lim_seq_const].
      * now apply limit_scale, solution_sums.
Qed.

Lemma solution_is_law t y : 0 <= t -> In y states -> solution t y = mean_at c t (at_state y) x0.
Proof.
  intros ge0 inside; apply (limit_unique _ _ _ (solution_sums t y inside)).
  generalize (series_is_law (at_state y) t (fun x => indicator_range _) ge0).
  apply is_lim_seq_ext; intros; apply sum_ext; intros; now rewrite term_is_chance.
Qed.

Lemma solution_total t : sum states (solution t) = 1.
Proof.
  apply (limit_unique _ _ _ (limit_of_sum states _ _ (solution_sums t))).
  generalize (poisson_total (top_rate * t)); apply is_lim_seq_ext; intros n.
  rewrite sum_swap; apply sum_ext; intros k _; rewrite sum_scale.
  rewrite (sum_ext _ _ (fun y => term k y * 1)) by (intros; ring).
  fold (paired states (term k) (fun _ => 1)); unfold term; rewrite paired_power, paired_at_state
    by easy.
  fold steps; rewrite nothing_leaks by easy; ring.
Qed.

Lemma chain_solves_master_equation : exists p : R -> State -> R,
  (forall t y, 0 <= t -> In y states -> p t y = mean_at c t (at_state y) x0) /\
  (forall t, sum states (p t) = 1) /\
  (forall t y, In y states -> is_derive (fun t => p t y) t (flow c states (p t) y)).
Proof. exists solution; auto using solution_is_law, solution_total, solution_derivative. Qed.

End Forward.
