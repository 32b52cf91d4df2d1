(* The theorems of this folder, applied to a counter that rises at the rate 1 without end. *)
From Ssaref Require Import bound.Uniformisation bound.Rest.

Definition counter : chain nat :=
  {| channels _ := O :: nil; rate _ _ := 1; target x _ := S x; rate_nonnegative _ _ := Rle_0_1 |}.

Lemma below_top_rate (states : list nat) x : In x states -> total counter x <= 2.
Proof. unfold total; simpl; lra. Qed.

Lemma enough_terms mean tail : exists n, last_term mean tail < INR n.
Proof.
  destruct (proj2 (is_lim_seq_spec _ _) is_lim_seq_INR (last_term mean tail)) as [n past]; eauto.
Qed.

Lemma tail_is_allowed : 0 < most_tail <= most_tail.
Proof. unfold most_tail; lra. Qed.

Example window_for_a_mean_of_100 :
  exists n, 1 - most_tail <= sum (below n) (fun k => poisson 100 k * in_window 100 most_tail k).
Proof.
  destruct (enough_terms 100 most_tail) as [n past]; exists n; apply poisson_window; auto;
    unfold most_tail; lra.
Qed.

(* One step on the state 0 alone, and then a move to the first ten states. *)
Example one_step_and_a_move : exists n q,
  distance (below 100) (fun y => mean_at counter (1 + 0) (at_state y) O)
    (fun y => mean_under q (at_state y))
  <= computed_leak counter (below 1) 2 (fun _ => 1) 1 most_tail n + step_rounding 0 0
    (2 * 1) most_tail
     + sum (below 1) (fun x => indicator (~ In x (below 10))
                               * Rabs (computed_law counter (below 1) 2
                                   (fun _ => 1) 1 most_tail n x)).
Proof.
  destruct (enough_terms (2 * 1) most_tail) as [n past]; exists n; eexists.
  apply error_bounds_the_sum; [lra|apply seq_NoDup|].
  eapply errors_add; [lra| |apply (dropping_states counter (below 1) (below 10)); apply seq_NoDup].
  apply (uniformisation_error counter (below 1)); auto using tail_is_allowed; try apply seq_NoDup;
    try apply below_top_rate; simpl; intros; lra.
Qed.

Example a_change_of_a_tenth :
  approximates counter (point O) 0 (Vector (below 1) (fun _ => 0.9)) (Rabs (1 - 0.9) + 0).
Proof. apply (contraction counter (below 1)). Qed.

Example resting_at_the_start :
  approximates counter (point O) 1 (point O) (1 * pace counter (below 1) (fun _ => 1)).
Proof.
  apply (staying_at_rest counter (below 1) 2); try apply seq_NoDup; try apply below_top_rate;
    intros; lra.
Qed.

(* The first term of the series, squared, is a lower bound on the law after two ticks. *)
Example two_ticks : let stay := poisson (2 * 1) 0 in
  approximates counter (point O) (1 + 1) (Vector (below 1) (fun _ => stay * stay))
    (1 + 0 - (stay * stay + 0)).
Proof.
  intros stay; pose proof (poisson_nonnegative (2 * 1) 0 ltac:(lra)).
  assert (tick : underestimates counter (point O) 1 (Vector (below 1) (fun _ => stay))).
  { apply (projection_stays_below counter (below 1) 2) with (n := 1%nat)
      (weight := poisson (2 * 1));
      try apply seq_NoDup; try apply below_top_rate; intros; unfold weighted, stay; simpl; lra. }
  apply (missing_probability counter (point O) _ (Vector (below 1) (fun _ => stay * stay))); [lra|].
  apply (products_stay_below counter _ _ _ _ _ (fun _ _ => stay) _ Rle_0_1 tick);
    [now intros x [<-|[]]|].
  intros; simpl; lra.
Qed.
