(* The terms that uniformisation keeps hold all but [tail] of the Poisson law. *)
From Ssaref Require Export analysis.Poisson bound.ShippedWindow.

Definition in_window (mean tail : R) (k : nat) : R :=
  indicator (first_term mean tail <= INR k <= last_term mean tail).

Lemma upper_exponent mean logarithm : 0 < mean -> 0 < logarithm ->
  let above := logarithm / 3 + sqrt (logarithm ^ 2 / 9 + 2 * logarithm * mean) in
  exists theta, 0 <= theta /\ mean * (exp theta - 1) - theta * (mean + above) <= - logarithm.
Proof.
  intros positive large above; set (square := logarithm ^ 2 / 9 + 2 * logarithm * mean) in above.
  assert (root : 0 < above /\ above * above = 2 * logarithm * (mean + above / 3)).
  { pose proof (sqrt_sqrt square ltac:(unfold square; nra)); pose proof (sqrt_pos square).
    unfold above; split; [lra|]; unfold square in *; nra. }
  clearbody above; destruct root as [gt0 root]; set (scale := mean + above / 3) in *.
  assert (0 < scale) by (unfold scale; lra).
  assert (ge0 : 0 <= above / scale) by (apply Rdiv_le_0_compat; lra).
  exists (above / scale); split; auto; pose proof (bernstein_bound _ ge0) as bound.
  replace (1 - above / scale / 3) with (mean / scale) in bound by (unfold scale; field; lra).
  apply (Rmult_le_compat_l scale) in bound; [|lra].
  replace logarithm with (above * above / (2 * scale)) by (rewrite root; field; lra).
  revert bound; generalize (exp (above / scale)); intros e bound.
  apply Rle_minus in bound; apply Rminus_le.
  eapply Rle_trans; [apply Req_le|exact bound]; field; lra.
Qed.

Lemma lower_exponent mean logarithm : 0 < mean -> 0 < logarithm ->
  exists theta, theta <= 0 /\
    mean * (exp theta - 1) - theta * (mean - sqrt (2 * logarithm * mean)) <= - logarithm.
Proof.
  intros positive large; pose proof (sqrt_sqrt (2 * logarithm * mean) ltac:(nra)) as root.
  set (under := sqrt _) in *;
    assert (ge0 : 0 <= under / mean) by (apply Rdiv_le_0_compat; auto; apply sqrt_pos).
  exists (- (under / mean)); split; [lra|]; pose proof (exp_negative_bound _ ge0) as bound.
  replace logarithm with (under * under / (2 * mean)) by (rewrite root; field; lra).
  apply (Rmult_le_compat_l mean), Rle_minus in bound; [|lra]; apply Rminus_le.
  eapply Rle_trans; [apply Req_le|exact bound]; field; lra.
Qed.

(* [CME-1] By Chernoff's method: outside the window, one of two exponentials is at least 1. *)
Theorem poisson_window mean tail n : 0 < mean -> 0 < tail < 2 -> last_term mean tail < INR n ->
  1 - tail <= sum (below n) (fun k => poisson mean k * in_window mean tail k).
Proof.
  intros positive range past; set (logarithm := ln (2 / tail)).
  assert (large : 0 < logarithm) by (rewrite <- ln_1; apply ln_increasing, Rlt_div_r; lra).
  destruct (upper_exponent mean logarithm positive large) as [up [rising for_up]].
  destruct (lower_exponent mean logarithm positive large) as [down [falling for_down]].
  set (high := mean + _) in for_up; set (low := mean - _) in for_down.
  set (beyond theta edge k := exp (- (theta * edge)) * (poisson mean k * exp (theta * INR k))).
  assert (half : forall theta edge m, mean * (exp theta - 1) - theta * edge <= - logarithm ->
    sum (below m) (beyond theta edge) <= tail / 2).
  { intros theta edge m small; unfold beyond; rewrite sum_scale.
    eapply Rle_trans; [apply Rmult_le_compat_l, partial_sum_le;
      [apply Rlt_le, exp_pos|apply poisson_generating|]|].
    - intros k; apply Rmult_le_pos; [apply poisson_nonnegative|apply Rlt_le, exp_pos]; lra.
    - rewrite <- exp_plus; apply (Rle_trans _ (exp (- logarithm))); [apply exp_le; lra|].
      unfold logarithm; rewrite exp_Ropp, exp_ln by (apply Rdiv_lt_0_compat; lra); apply Req_le;
        field; lra. }
  assert (covered : forall k, poisson mean k
    <= poisson mean k * in_window mean tail k + (beyond up high k + beyond down low k)).
  { intros k; pose proof (poisson_nonnegative mean k ltac:(lra)).
    enough (1 <= in_window mean tail k + (exp (- (up * high)) * exp (up * INR k)
      + exp (- (down * low)) * exp (down * INR k))) by (unfold beyond; nra).
    rewrite <- !exp_plus; set (a := - (up * high) + _); set (b := - (down * low) + _).
    pose proof (exp_pos a); pose proof (exp_pos b); pose proof (exp_above_tangent a);
      pose proof (exp_above_tangent b).
    unfold in_window; destruct
      (indicator_cases (first_term mean tail <= INR k <= last_term mean tail))
      as [[_ ->]|[outside ->]]; [lra|].
    destruct (Rle_dec high (INR k)); [assert (0 <= a) by (unfold a; nra); lra|].
    destruct (Rle_dec (INR k) low); [assert (0 <= b) by (unfold b; nra); lra|].
    destruct outside; split; [apply Rmax_lub, pos_INR|].
    - apply (Rle_trans _ low); [apply round_down_le|lra].
    - apply (Rle_trans _ high); [lra|apply round_up_ge]. }
  set (kept k := poisson mean k * in_window mean tail k) in *.
  enough (1 <= sum (below n) kept + tail) by lra.
  apply (limit_le _ _ _ _ (proj1 (is_lim_seq_incr_n _ n _) (poisson_total mean))
    (is_lim_seq_const _)).
  intros m; replace (sum (below n) kept) with (sum (below (m + n)) kept).
  - eapply Rle_trans; [apply sum_le; intros k _; apply covered|]; rewrite !sum_plus.
    pose proof (half up high (m + n)%nat for_up); pose proof (half down low (m + n)%nat for_down);
      unfold kept; lra.
  - induction m as [|m IH]; [easy|]; simpl Nat.add; rewrite sum_last, IH.
    unfold kept at 2, in_window; rewrite indicator_false; [ring|].
    rewrite plus_INR; pose proof (pos_INR m); lra.
Qed.
