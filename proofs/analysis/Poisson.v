(* The Poisson probabilities and their moment generating function. *)
From Ssaref Require Export analysis.Calculus.

Definition poisson (mean : R) (k : nat) : R := exp (- mean) * (mean ^ k / INR (fact k)).

Lemma poisson_nonnegative mean k : 0 <= mean -> 0 <= poisson mean k.
Proof.
  intros; apply Rmult_le_pos; [apply Rlt_le, exp_pos|].
  apply Rdiv_le_0_compat; auto using pow_le, INR_fact_lt_0.
Qed.

(* The sum of f over all natural numbers. *)
Definition sums_to (f : nat -> R) (total : R) := is_lim_seq (fun n => sum (below n) f) total.

Lemma series_sums_to (f : nat -> R) (total : R) : is_series f total -> sums_to f total.
Proof.
  intros series; apply is_lim_seq_incr_1, (is_lim_seq_ext (sum_n f)); [|exact series].
  induction n as [|n IH]; [rewrite sum_O; in_reals; simpl; ring|].
  now rewrite sum_Sn, IH, (sum_last (S n)).
Qed.

Lemma poisson_power_series (a : nat -> R) mean total :
  is_pseries (fun k => a k / INR (fact k)) mean total ->
  sums_to (fun k => poisson mean k * a k) (exp (- mean) * total).
Proof.
  intros series%(proj1 (is_pseries_R _ _ _));
    generalize (limit_scale (exp (- mean)) _ _ (series_sums_to _ _ series)).
  apply is_lim_seq_ext; intros n; rewrite <- sum_scale.
  apply sum_ext; intros; unfold poisson, Rdiv; ring.
Qed.

Lemma poisson_generating mean theta :
  sums_to (fun k => poisson mean k * exp (theta * INR k)) (exp (mean * (exp theta - 1))).
Proof.
  replace (mean * (exp theta - 1)) with (- mean + mean * exp theta) by ring; rewrite exp_plus.
  apply poisson_power_series, is_pseries_R.
  generalize (is_exp_Reals (mean * exp theta)); rewrite is_pseries_R; apply is_series_ext.
  intros k; rewrite Rpow_mult_distr, <- (Rpower_pow k (exp theta)) by apply exp_pos.
  unfold Rpower, Rdiv; rewrite ln_exp, (Rmult_comm theta); simpl; ring.
Qed.

Lemma poisson_total mean : sums_to (poisson mean) 1.
Proof.
  generalize (poisson_generating mean 0); rewrite exp_0, Rminus_diag_eq, Rmult_0_r, exp_0 by easy.
  apply is_lim_seq_ext; intros n; apply sum_ext; intros; rewrite Rmult_0_l, exp_0; ring.
Qed.

Lemma partial_sum_le f total n : sums_to f total -> (forall k, 0 <= f k) ->
  sum (below n) f <= total.
Proof.
  intros limit ge0; apply (is_lim_seq_incr_compare _ _ limit).
  intros k; rewrite sum_last; specialize (ge0 k); lra.
Qed.

Lemma poisson_mean mean n : 0 <= mean -> sum (below n) (fun k => poisson mean k * INR k) <= mean.
Proof.
  intros ge0; destruct n as [|n]; [easy|].
  rewrite sum_first, (sum_ext _ _ (fun k => mean * poisson mean k)), sum_scale.
  - pose proof (partial_sum_le _ _ n (poisson_total mean) (fun k => poisson_nonnegative _ k ge0)).
    simpl INR; nra.
  - intros k _; unfold poisson; rewrite fact_simpl, mult_INR; simpl pow.
    field; auto using INR_fact_neq_0, not_0_INR.
Qed.

(* How the probabilities move when the mean is rate * t. *)
Lemma poisson_derivative rate k t :
  is_derive (fun t => poisson (rate * t) k) t
    (rate * (match k with O => 0 | S j => poisson (rate * t) j end - poisson (rate * t) k)).
Proof.
  unfold poisson; auto_derive; auto; destruct k as [|j]; [simpl; field|].
  rewrite fact_simpl, mult_INR; simpl pred; field; auto using INR_fact_neq_0, not_0_INR.
Qed.
