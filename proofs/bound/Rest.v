(* A law that has stopped changing may stand for the law at later times. *)
From Ssaref Require Export bound.Leak.

Section Rest.
Context {State : Type} (c : chain State) (states : list State) (top_rate : R) (a : State -> R).
Hypotheses (distinct : NoDup states) (top_positive : 0 < top_rate).
Hypothesis top_above : forall x, In x states -> total c x <= top_rate.
Hypothesis a_nonnegative : forall x, In x states -> 0 <= a x.

(* The 1-norm of Q a: its part on the projection, and then the flow out of the projection. *)
Definition pace : R :=
  sum states (fun y => Rabs (flow c states a y)) - sum states (flow c states a).

Let steps := after_steps c states top_rate.

Lemma each_step_loses_little g k : (forall y, 0 <= g y <= 2) ->
  paired states a g - INR k * (pace / top_rate) <= paired states a (steps k g).
Proof.
  intros range; induction k as [|k IH].
  { unfold steps; rewrite <- paired_power by easy; simpl; lra. }
  assert (next : paired states a (steps (S k) g)
    = paired states a (steps k g) + paired states (flow c states a) (steps k g) / top_rate).
  { rewrite paired_flow by easy; unfold paired, Rdiv; rewrite <- sum_scale_right, <- sum_plus.
    replace (fun y => indicator (In y states) * steps k g y) with (steps k g).
    - apply sum_ext; intros x inside; unfold steps; simpl; rewrite indicator_true by easy.
      unfold Rdiv; ring.
    - apply functional_extensionality; intros y.
      destruct (indicator_cases (In y states)) as [[_ ->]|[outside ->]]; [ring|].
      unfold steps; rewrite after_steps_outside by easy; ring. }
  assert (loss : - pace <= paired states (flow c states a) (steps k g)).
  { unfold pace; rewrite Ropp_minus_distr, <- sum_minus; apply sum_le; intros y _.
    pose proof (after_steps_range c states _ top_positive top_above k g 2 range y).
    unfold steps, Rabs; destruct Rcase_abs; nra. }
  rewrite next, S_INR; pose proof (Rinv_0_lt_compat _ top_positive); unfold Rdiv in *; nra.
Qed.

(* [CME-1] *)
Theorem staying_at_rest h :
  0 <= h -> approximates c (Vector states a) h (Vector states a) (h * pace).
Proof.
  intros ge0; set (p := Vector states a); set (mean := top_rate * h).
  replace (h * pace) with (mass p - mass p + mean * (pace / top_rate)) by (unfold mean; field; lra).
  apply from_one_side; auto; intros s f later range; set (g x := 1 + mean_at c s f x).
  assert (g_range : forall y, 0 <= g y <= 2).
  { intros y; pose proof (mean_at_small c f s range later y); unfold g; lra. }
  assert (slow : 0 <= pace / top_rate).
  { apply Rdiv_le_0_compat, top_positive; apply (Rminus_le_0 (sum _ _)), sum_le.
    intros; apply Rle_abs. }
  assert (mean_ge0 : 0 <= mean) by (unfold mean; nra).
  rewrite <- (Rmult_1_r (mean_under p g)).
  refine (limit_le _ _ _ _ (is_lim_seq_minus' _ _ _ _
    (limit_scale _ _ _ (poisson_total mean)) (is_lim_seq_const _)) (is_lim_seq_const _) _);
      intros n.
  apply (Rle_trans _ (sum (below n) (fun k => poisson mean k * paired states a (steps k g)))).
  - eapply Rle_trans; [|apply sum_le; intros k _; apply Rmult_le_compat_l;
      [now apply poisson_nonnegative|now apply each_step_loses_little]].
    rewrite (sum_ext _ (fun k => _ * (_ - _))
      (fun k => mean_under p g * poisson mean k - poisson mean k * INR k * (pace / top_rate)))
      by (intros; unfold mean_under; simpl; ring).
    rewrite sum_minus, sum_scale, sum_scale_right; pose proof (poisson_mean mean n mean_ge0); nra.
  - unfold paired; rewrite (sum_ext _ _ _ (fun k _ => eq_sym (sum_scale _ _ _))), sum_swap.
    apply sum_le; intros x inside; cbn [entry p].
    rewrite (sum_ext _ _ (fun k => a x * (poisson mean k * steps k g x))), sum_scale
      by (intros; ring).
    apply Rmult_le_compat_l; auto; now apply series_below_signed.
Qed.

End Rest.
