(* The error of one step by uniformisation, with the shipped window, in real arithmetic. *)
From Ssaref Require Export bound.Leak bound.Window.

Section Uniformisation.
Context {State : Type} (c : chain State).
Variables (states : list State) (top_rate : R) (a : State -> R) (h tail : R) (n : nat).
Hypotheses (distinct : NoDup states) (top_positive : 0 < top_rate) (h_positive : 0 < h).
Hypothesis top_above : forall x, In x states -> total c x <= top_rate.
Hypothesis a_nonnegative : forall x, In x states -> 0 <= a x.
(* Earlier rounding may have raised the total a little above 1. *)
Hypothesis a_total : sum states a <= 1.001.
Hypothesis tail_range : 0 < tail <= most_tail.

Let mean := top_rate * h.
Hypothesis enough_terms : last_term mean tail < INR n.

(* The weights in the window are scaled to sum to 1. The leak is the mean of what has left. *)
Let kept k := poisson mean k * in_window mean tail k.
Let weight k := kept k / sum (below n) kept.
Definition computed_law := weighted c states top_rate a n weight.
Definition computed_leak :=
  sum (below n) (fun k => weight k * (sum states a - sum states (power c states top_rate k a))).

Lemma power_nonnegative k y : In y states -> 0 <= power c states top_rate k a y.
Proof.
  intros inside; rewrite <- (paired_at_state states distinct y
    (power c states top_rate k a) inside), paired_comm, paired_power by easy.
  apply sum_nonnegative; intros x ?; apply Rmult_le_pos; auto.
  apply (after_steps_range c states _ top_positive top_above k _ 1); intros; apply indicator_range.
Qed.

Lemma power_total k : sum states (power c states top_rate k a) <= sum states a.
Proof.
  rewrite (sum_ext _ _ _ (fun y _ => eq_sym (Rmult_1_r _))).
  fold (paired states (power c states top_rate k a) (fun _ => 1)); rewrite paired_power by easy.
  apply sum_le; intros x inside; specialize (a_nonnegative x inside).
  pose proof (after_steps_range c states _ top_positive top_above k (fun _ => 1) 1 ltac:(intros;
    lra) x); nra.
Qed.

(* [CME-1] The error is at most the leak plus the shipped allowance, with the unit roundoff at 0. *)
Theorem uniformisation_error roundings :
  approximates c (Vector states a) h (Vector states computed_law)
    (computed_leak + step_rounding 0 roundings mean tail).
Proof.
  assert (positive : 0 < mean) by (unfold mean; nra); unfold most_tail in tail_range.
  assert (kept_range : forall k, 0 <= kept k <= poisson mean k).
  { intros k; pose proof (poisson_nonnegative mean k ltac:(lra)).
    assert (0 <= in_window mean tail k <= 1) by apply indicator_range; unfold kept; nra. }
  set (held := sum (below n) kept) in *.
  assert (held_range : 1 - tail <= held <= 1).
  { split; [apply poisson_window; auto; lra|].
    apply (Rle_trans _ (sum (below n) (poisson mean))); [apply sum_le; intros; apply kept_range|].
    apply partial_sum_le; [apply poisson_total|intros; apply poisson_nonnegative; lra]. }
  assert (weight_ge0 : forall k, 0 <= weight k)
    by (intros; apply Rdiv_le_0_compat; [apply kept_range|lra]).
  assert (weight_total : sum (below n) weight = 1).
  { unfold weight, Rdiv; rewrite sum_scale_right; fold held; field; lra. }
  assert (leak : computed_leak = sum states a - sum states computed_law).
  { unfold computed_leak; rewrite (sum_ext _ _ _ (fun k _ => Rmult_minus_distr_l _ _ _)), sum_minus,
      sum_scale_right.
    unfold computed_law, weighted; rewrite weight_total, Rmult_1_l, sum_swap; f_equal.
    apply sum_ext; intros; now rewrite sum_scale. }
  assert (0 <= computed_leak).
  { apply sum_nonnegative; intros k _; pose proof (power_total k); apply Rmult_le_pos; auto; lra. }
  assert (law_ge0 : forall y, In y states -> 0 <= computed_law y).
  { intros; apply sum_nonnegative; intros; apply Rmult_le_pos; auto using power_nonnegative. }
  (* Before its weights are scaled, the law is a lower bound. *)
  assert (lower : underestimates c (Vector states a) h
    (Vector states (fun y => held * computed_law y))).
  { apply (projection_stays_below c states top_rate a distinct top_positive top_above a_nonnegative
      h n kept);
      [lra|apply kept_range|].
    intros y _; unfold computed_law, weighted; rewrite <- sum_scale; apply sum_le; intros;
      apply Req_le.
    unfold weight; field; lra. }
  pose proof (errors_add c _ _ _ _ 0 _ _ (Rle_refl 0)
    (missing_probability c _ h _ ltac:(lra) lower) (contraction c states _ computed_law)) as joined.
  rewrite Rplus_0_r in joined; intros s f later range;
    apply (Rle_trans _ _ _ (joined s f later range)).
  unfold mass, distance; cbn [support entry].
  rewrite (sum_ext _ (fun x => Rabs _) (fun x => (1 - held) * computed_law x)).
  - rewrite !sum_scale; pose proof (sum_nonnegative _ _ law_ge0).
    assert ((1 - held) * sum states computed_law <= 1 / 2 ^ 52 * 1.001)
      by (apply Rmult_le_compat; lra).
    unfold step_rounding; lra.
  - intros y inside; specialize (law_ge0 y inside); rewrite Rabs_left1; nra.
Qed.

End Uniformisation.
