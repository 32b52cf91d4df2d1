(* Lower bounds on the true law, whose error is the probability that they lack. *)
From Ssaref Require Export bound.Errors.

Section Leak.
Context {State : Type} (c : chain State).
Implicit Types (p q r : vector State).

(* q is nowhere above the true law a time h after p. The functions 1 + f are those from 0 to 2. *)
Definition underestimates p (h : R) q := forall s f, 0 <= s -> small f ->
  mean_under q (fun x => 1 + mean_at c s f x) <= mean_under p (fun x => 1 + mean_at c (h + s) f x).

(* A bound on one side, for f and for -f, is a bound on both. *)
Lemma from_one_side p h q excess : 0 <= h ->
  (forall s f, 0 <= s -> small f ->
     mean_under q (fun x => 1 + mean_at c s f x) - excess
     <= mean_under p (fun x => 1 + mean_at c (h + s) f x)) ->
  approximates c p h q (mass p - mass q + excess).
Proof.
  intros ge0 lower s f later range.
  assert (scaled : forall k r t, 0 <= t ->
    mean_under r (fun x => 1 + mean_at c t (fun y => k * f y + 0) x)
      = mass r + k * mean_under r (mean_at c t f)).
  { intros k r t after; unfold mean_under, paired, mass; rewrite <- sum_scale, <- sum_plus;
      apply sum_ext; intros x _.
    rewrite (mean_at_linear c k f (fun _ => 0)); auto using small_is_bounded, bounded_const.
    pose proof (mean_at_range c (fun _ => 0) 0 t x ltac:(intros; lra) after).
    replace (mean_at c t (fun _ => 0) x) with 0 by lra; ring. }
  pose proof (lower s (fun y => 1 * f y + 0) later ltac:(intros y; specialize (range y); lra))
    as one_side.
  pose proof (lower s (fun y => -1 * f y + 0) later ltac:(intros y; specialize (range y); lra))
    as other_side.
  rewrite !scaled in one_side, other_side by lra; apply Rabs_le; lra.
Qed.

(* [CME-1] *)
Theorem missing_probability p h q :
  0 <= h -> underestimates p h q -> approximates c p h q (mass p - mass q).
Proof.
  intros ge0 lower; rewrite <- (Rplus_0_r (_ - _)); apply from_one_side; auto.
  intros; rewrite Rminus_0_r; auto.
Qed.

Lemma lower_entries states a b s f : 0 <= s -> small f -> (forall x, In x states -> a x <= b x) ->
  paired states a (fun x => 1 + mean_at c s f x) <= paired states b (fun x => 1 + mean_at c s f x).
Proof.
  intros later range le; apply sum_le; intros x inside; apply Rmult_le_compat_r; auto.
  pose proof (mean_at_small c f s range later x); lra.
Qed.

(* [CME-1] [CME-6] A product with a matrix of lower bounds, rounded down, is a lower bound. *)
Theorem products_stay_below p h states a k (row : State -> State -> R) product :
  0 <= k -> underestimates p h (Vector states a) ->
  (forall x, In x states -> 0 <= a x /\ underestimates (point x) k (Vector states (row x))) ->
  (forall y, In y states -> product y <= sum states (fun x => a x * row x y)) ->
  underestimates p (h + k) (Vector states product).
Proof.
  intros ge0 lower rows rounded s f later range; rewrite Rplus_assoc.
  refine (Rle_trans _ _ _ _ (lower (k + s) f ltac:(lra) range)).
  apply (Rle_trans _ _ _ (lower_entries states _ _ s f later range rounded)); unfold paired.
  rewrite (sum_ext _ _ _ (fun y _ => eq_sym (sum_scale_right _ _ _))), sum_swap; apply sum_le;
    intros x inside.
  rewrite (sum_ext _ _ _ (fun y _ => Rmult_assoc _ _ _)), sum_scale;
    destruct (rows x inside) as [positive row_below].
  apply Rmult_le_compat_l; auto; specialize (row_below s f later range).
  unfold mean_under, paired in row_below; simpl in row_below; lra.
Qed.

Variables (states : list State) (top_rate : R) (a : State -> R).
Hypotheses (distinct : NoDup states) (top_positive : 0 < top_rate).
Hypothesis top_above : forall x, In x states -> total c x <= top_rate.
Hypothesis a_nonnegative : forall x, In x states -> 0 <= a x.

(* The first n terms of a series in the powers of I + Q / top_rate. *)
Definition weighted (n : nat) (weight : nat -> R) (y : State) : R :=
  sum (below n) (fun k => weight k * power c states top_rate k a y).

Lemma paired_weighted n weight f : paired states (weighted n weight) f
  = paired states a (fun x =>
    sum (below n) (fun k => weight k * after_steps c states top_rate k f x)).
Proof.
  transitivity (sum (below n) (fun k => weight k * paired states (power c states top_rate k a) f)).
  - unfold paired, weighted; rewrite (sum_ext _ _ _ (fun y _ => eq_sym (sum_scale_right _ _ _))),
      sum_swap.
    apply sum_ext; intros; rewrite <- sum_scale; apply sum_ext; intros; ring.
  - rewrite (sum_ext _ _ _ (fun k _ => f_equal _ (paired_power c states distinct top_rate k a f)));
      unfold paired.
    rewrite (sum_ext _ _ _ (fun k _ => eq_sym (sum_scale _ _ _))), sum_swap.
    apply sum_ext; intros; rewrite <- sum_scale; apply sum_ext; intros; ring.
Qed.

(* [CME-1] Any part of the uniformisation series on a projection, rounded down, is a lower bound. *)
Theorem projection_stays_below h n weight b :
  0 <= h -> (forall k, weight k <= poisson (top_rate * h) k) ->
  (forall y, In y states -> b y <= weighted n weight y) ->
  underestimates (Vector states a) h (Vector states b).
Proof.
  intros ge0 light rounded s f later range.
  apply (Rle_trans _ _ _ (lower_entries states _ _ s f later range rounded));
    rewrite paired_weighted.
  apply sum_le; intros x inside; apply Rmult_le_compat_l; auto.
  refine (Rle_trans _ _ _ _
    (series_below_signed c states _ top_positive top_above f s h n x range later ge0)).
  apply sum_le; intros k _; apply Rmult_le_compat_r; auto.
  apply (after_steps_range c states _ top_positive top_above k _ 2).
  intros y; pose proof (mean_at_small c f s range later y); lra.
Qed.

End Leak.
