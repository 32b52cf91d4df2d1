(* The Markov chain of a model, on any type of state, defined by conditioning on its first jump.
   FinalState.v proves that this is the law of the procedure. *)
From Ssaref Require Export analysis.Calculus.

Record chain (State : Type) := {
  channels : State -> list nat;
  rate : State -> nat -> R;
  target : State -> nat -> State;
  rate_nonnegative x j : 0 <= rate x j
}.
Arguments channels {State}.
Arguments rate {State}.
Arguments target {State}.

(* The equation g' = source - decay * g. *)
Definition solves (decay : R) (source g : R -> R) :=
  forall t, is_derive g t (source t - decay * g t).

Lemma comparison decay a b (u v : R -> R) :
  solves decay a u -> solves decay b v -> (forall t, 0 <= t -> a t <= b t) -> u 0 <= v 0 ->
  forall t, 0 <= t -> u t <= v t.
Proof.
  intros for_u for_v le start t ge0.
  enough (exp (decay * 0) * (v 0 - u 0) <= exp (decay * t) * (v t - u t)).
  { pose proof (exp_pos (decay * 0)); pose proof (exp_pos (decay * t)); nra. }
  apply (rises (fun t => exp (decay * t) * (v t - u t)) (fun t => exp (decay * t) * (b t - a t)));
    auto.
  intros s [after _]; split; [|pose proof (exp_pos (decay * s)); specialize (le s after); nra].
  auto_derive; [repeat split; eexists; [apply for_v|apply for_u]|].
  rewrite (derivative_is _ _ _ (for_u s)), (derivative_is _ _ _ (for_v s)); ring.
Qed.

Section Chain.
Context {State : Type} (c : chain State).
Implicit Types (f g : State -> R) (x : State).

Definition total x := sum (channels c x) (rate c x).
Definition after_jump f x := sum (channels c x) (fun j => rate c x j * f (target c x j)).
Definition generator f x := after_jump f x - total x * f x.

(* The mean of f at time t, from x, counting only paths with fewer than n events. Either there is
   no event, or the first one leaves a time s for the rest. *)
Fixpoint early_mean (n : nat) f (t : R) x : R :=
  match n with
  | O => 0
  | S k => exp (- (total x * t))
           * (f x + RInt (fun s => exp (total x * s) * after_jump (early_mean k f s) x) 0 t)
  end.

(* The mean of f at time t, from x. A path that has exploded by then counts as 0. *)
Definition mean_at (t : R) f x : R := Lim_seq (fun n => early_mean n f t x).

Lemma total_nonnegative x : 0 <= total x.
Proof. apply sum_nonnegative; intros; apply rate_nonnegative. Qed.

Lemma after_jump_le f g x : (forall y, f y <= g y) -> after_jump f x <= after_jump g x.
Proof. intros; apply sum_le; auto using Rmult_le_compat_l, rate_nonnegative. Qed.

Lemma after_jump_const k x : after_jump (fun _ => k) x = total x * k.
Proof. apply (sum_scale_right _ k (rate c x)). Qed.

Lemma after_jump_linear k f g x :
  after_jump (fun y => k * f y + g y) x = k * after_jump f x + after_jump g x.
Proof. unfold after_jump; rewrite <- sum_scale, <- sum_plus; apply sum_ext; intros; ring. Qed.

Lemma after_jump_smooth (f : R -> State -> R) x t :
  (forall y, ex_derive (fun s => f s y) t) -> ex_derive (fun s => after_jump (f s) x) t.
Proof.
  intros smooth; eexists; apply derivative_of_sum; intros j.
  apply (is_derive_scal (fun s => f s _)), Derive_correct, smooth.
Qed.

Lemma early_mean_start n f x : early_mean (S n) f 0 x = f x.
Proof. simpl; rewrite RInt_point, Rmult_0_r, Ropp_0, exp_0; unfold zero; simpl; ring. Qed.

Lemma weighted_solution decay start (source : R -> R) : (forall t, ex_derive source t) ->
  solves decay source
    (fun t => exp (- (decay * t)) * (start + RInt (fun s => exp (decay * s) * source s) 0 t)).
Proof.
  intros smooth t.
  assert (tame : forall s, continuous (fun s => exp (decay * s) * source s) s).
  { intros s; apply smooth_is_continuous; auto_derive; auto. }
  auto_derive.
  - repeat split; [now apply (ex_RInt_continuous (fun s => exp (decay * s) * source s))|].
    apply filter_forall; intros; apply continuity_pt_filterlim, tame.
  - rewrite exp_Ropp; field; apply Rgt_not_eq, exp_pos.
Qed.

Lemma early_mean_smooth n f : forall x t, ex_derive (fun s => early_mean n f s x) t.
Proof.
  induction n as [|n IH]; intros x t; simpl; [apply ex_derive_const|].
  eexists; apply (weighted_solution _ _ (fun s => after_jump (early_mean n f s) x)).
  auto using after_jump_smooth.
Qed.

(* The backward equation. With [comparison], it gives every other fact. *)
Lemma backward n f x :
  solves (total x) (fun t => after_jump (early_mean n f t) x) (fun t => early_mean (S n) f t x).
Proof. apply weighted_solution; auto using after_jump_smooth, early_mean_smooth. Qed.

Lemma constant_solves k x : solves (total x) (fun _ => after_jump (fun _ => k) x) (fun _ => k).
Proof. intros t; rewrite after_jump_const; auto_derive; auto; ring. Qed.

Lemma early_mean_at_rest n f t x : 0 = total x -> 0 <= t -> early_mean (S n) f t x = f x.
Proof.
  intros rest ge0.
  assert (still : forall g, after_jump g x = 0).
  { intros g; unfold after_jump, total in *; induction (channels c x) as [|j l IH]; simpl in *;
      [easy|].
    pose proof (rate_nonnegative _ c x j);
      pose proof (sum_nonnegative l _ (fun j _ => rate_nonnegative _ c x j)).
    rewrite IH by lra; replace (rate c x j) with 0 by lra; ring. }
  apply Rle_antisym; [apply (comparison _ _ _ _ _ (backward n f x) (constant_solves (f x) x))
                     |apply (comparison _ _ _ _ _ (constant_solves (f x) x) (backward n f x))];
    intros; rewrite ?still, ?early_mean_start; lra.
Qed.

Lemma early_mean_range n f top : (forall y, 0 <= f y <= top) ->
  forall t x, 0 <= t -> 0 <= early_mean n f t x <= top.
Proof.
  intros range; induction n as [|n IH]; intros t x ge0; [specialize (range x); simpl; lra|split].
  - apply (comparison _ _ _ _ _ (constant_solves 0 x) (backward n f x)); auto.
    + intros; apply after_jump_le; intros; now apply IH.
    + rewrite early_mean_start; apply range.
  - apply (comparison _ _ _ _ _ (backward n f x) (constant_solves top x)); auto.
    + intros; apply after_jump_le; intros; now apply IH.
    + rewrite early_mean_start; apply range.
Qed.

Lemma early_mean_grows n f top : (forall y, 0 <= f y <= top) ->
  forall t x, 0 <= t -> early_mean n f t x <= early_mean (S n) f t x.
Proof.
  intros range; induction n as [|n IH]; intros t x ge0; [now apply (early_mean_range 1 f top)|].
  apply (comparison _ _ _ _ _ (backward n f x) (backward (S n) f x)); auto using after_jump_le.
  rewrite !early_mean_start; lra.
Qed.

Lemma early_mean_linear n k f g : forall t x, 0 <= t ->
  early_mean n (fun y => k * f y + g y) t x = k * early_mean n f t x + early_mean n g t x.
Proof.
  induction n as [|n IH]; intros t x ge0; [simpl; ring|].
  assert (combined : solves (total x)
    (fun t => after_jump (fun y => k * early_mean n f t y + early_mean n g t y) x)
    (fun t => k * early_mean (S n) f t x + early_mean (S n) g t x)).
  { intros s; rewrite after_jump_linear.
    apply (same_derivative _ _ _ _
      (is_derive_plus _ _ _ _ _ (is_derive_scal _ _ k _ (backward n f x s)) (backward n g x s))).
    unfold plus; cbn -[early_mean]; ring. }
  pose proof (backward n (fun y => k * f y + g y) x) as whole.
  apply Rle_antisym; [apply (comparison _ _ _ _ _ whole combined)|apply (comparison _ _ _ _ _
    combined whole)];
    auto; try (rewrite !early_mean_start; lra); intros; apply after_jump_le; intros; rewrite IH;
      lra.
Qed.

Definition bounded f := exists top, forall y, - top <= f y <= top.

Lemma bounded_const k : bounded (fun _ => k).
Proof. exists (Rabs k); intros; apply Rabs_le_between, Rle_refl. Qed.

Lemma bounded_linear k f g : bounded f -> bounded g -> bounded (fun y => k * f y + g y).
Proof.
  intros [a for_f] [b for_g]; exists (Rabs k * a + b); intros y.
  specialize (for_f y); specialize (for_g y); unfold Rabs; destruct Rcase_abs; nra.
Qed.

Lemma range_is_bounded f top : (forall y, 0 <= f y <= top) -> bounded f.
Proof. intros range; exists top; intros y; specialize (range y); lra. Qed.

Lemma early_mean_converges f t x :
  bounded f -> 0 <= t -> is_lim_seq (fun n => early_mean n f t x) (mean_at t f x).
Proof.
  intros [top range] ge0; apply Lim_seq_correct'.
  assert (rising : forall g top, (forall y, 0 <= g y <= top) ->
    ex_finite_lim_seq (fun n => early_mean n g t x)).
  { intros g b within; apply (ex_finite_lim_seq_incr _ b); intros n;
      [now apply (early_mean_grows n g b)|now apply early_mean_range]. }
  destruct (rising (fun _ => 1) 1) as [one to_one]; [intros; lra|].
  destruct (rising (fun y => top * 1 + f y) (2 * top)) as [raised to_raised].
  { intros y; specialize (range y); lra. }
  exists (raised - top * one).
  generalize (is_lim_seq_minus' _ _ _ _ to_raised (limit_scale top _ _ to_one)).
  apply is_lim_seq_ext; intros n; rewrite (early_mean_linear n top (fun _ => 1)); auto; ring.
Qed.

Lemma mean_at_linear k f g t x : bounded f -> bounded g -> 0 <= t ->
  mean_at t (fun y => k * f y + g y) x = k * mean_at t f x + mean_at t g x.
Proof.
  intros for_f for_g ge0.
  apply (limit_unique _ _ _ (early_mean_converges _ t x (bounded_linear k f g for_f for_g) ge0)).
  apply (is_lim_seq_ext (fun n => k * early_mean n f t x + early_mean n g t x)).
  - intros; now rewrite early_mean_linear.
  - apply is_lim_seq_plus'; auto using limit_scale, early_mean_converges.
Qed.

Lemma mean_at_range f top t x : (forall y, 0 <= f y <= top) -> 0 <= t -> 0 <= mean_at t f x <= top.
Proof.
  intros range ge0; pose proof (early_mean_converges f t x (range_is_bounded f top range) ge0)
    as limit.
  split; [apply (limit_le _ _ _ _ (is_lim_seq_const 0) limit)
         |apply (limit_le _ _ _ _ limit (is_lim_seq_const top))];
    intros; now apply (early_mean_range n f top).
Qed.

Lemma mean_at_start f x : mean_at 0 f x = f x.
Proof.
  unfold mean_at; rewrite <- Lim_seq_incr_1, (Lim_seq_ext _ (fun _ => f x)), Lim_seq_const; auto.
  intros; apply early_mean_start.
Qed.

(* A function of size at most 1. Such functions measure the 1-norm of a difference of laws. *)
Definition small f := forall y, -1 <= f y <= 1.

Lemma small_is_bounded f : small f -> bounded f.
Proof. now exists 1. Qed.

Lemma mean_at_small f t : small f -> 0 <= t -> small (mean_at t f).
Proof.
  intros range ge0 x.
  assert (shifted : forall k, -1 <= k <= 1 -> 0 <= k * mean_at t f x + mean_at t (fun _ => 1) x).
  { intros k ?; rewrite <- mean_at_linear; auto using small_is_bounded, bounded_const.
    apply (mean_at_range _ 2); auto; intros y; specialize (range y); nra. }
  pose proof (mean_at_range (fun _ => 1) 1 t x ltac:(intros; lra) ge0).
  pose proof (shifted 1); pose proof (shifted (-1)); lra.
Qed.

End Chain.
