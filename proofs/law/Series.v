(* Uniformisation on a finite set of states, the projection: each partial sum of its series is
   below the true law. The state set of the chain itself may be infinite. *)
From Ssaref Require Export analysis.Poisson law.Chain.

Section Series.
Context {State : Type} (c : chain State) (states : list State) (top_rate : R).
Hypothesis top_positive : 0 < top_rate.
Hypothesis top_above : forall x, In x states -> total c x <= top_rate.
Implicit Types (f g : State -> R) (x : State).

(* The mean of f after k steps of the discrete chain I + Q / top_rate, or 0 once it has left. *)
Fixpoint after_steps (k : nat) f x : R :=
  indicator (In x states) *
  match k with
  | O => f x
  | S j => after_steps j f x + generator c (after_steps j f) x / top_rate
  end.

Definition series (n : nat) f (t : R) x : R :=
  sum (below n) (fun k => poisson (top_rate * t) k * after_steps k f x).

Lemma after_steps_outside k f x : ~ In x states -> after_steps k f x = 0.
Proof. intros outside; destruct k; simpl; rewrite indicator_false; auto; ring. Qed.

Lemma after_steps_inside k f x : In x states ->
  top_rate * after_steps (S k) f x
  = after_jump c (after_steps k f) x + (top_rate - total c x) * after_steps k f x.
Proof. intros inside; simpl; rewrite indicator_true; auto; unfold generator; field; lra. Qed.

Lemma after_steps_range k f top : (forall y, 0 <= f y <= top) ->
  forall x, 0 <= after_steps k f x <= top.
Proof.
  intros range; induction k as [|k IH]; intros x; specialize (range x).
  { simpl; pose proof (indicator_range (In x states)); nra. }
  destruct (indicator_cases (In x states)) as [[inside _]|[outside _]];
    [|rewrite after_steps_outside; auto; lra].
  pose proof (after_steps_inside k f x inside); pose proof (top_above x inside).
  pose proof (after_jump_le c (fun _ => 0) _ x (fun y => proj1 (IH y))) as low.
  pose proof (after_jump_le c _ (fun _ => top) x (fun y => proj2 (IH y))) as high.
  rewrite after_jump_const in low, high; specialize (IH x); split; nra.
Qed.

Lemma after_steps_linear k a f g : forall x,
  after_steps k (fun y => a * f y + g y) x = a * after_steps k f x + after_steps k g x.
Proof.
  induction k as [|k IH]; intros x; simpl; [ring|]; unfold generator.
  rewrite (functional_extensionality _ _ IH), after_jump_linear; field; lra.
Qed.

Lemma after_steps_converges k (f : nat -> State -> R) g :
  (forall y, is_lim_seq (fun n => f n y) (g y)) ->
  forall x, is_lim_seq (fun n => after_steps k (f n) x) (after_steps k g x).
Proof.
  intros limit; induction k as [|k IH]; intros x; apply limit_scale; auto.
  apply is_lim_seq_plus'; auto; apply is_lim_seq_mult'; [|apply is_lim_seq_const].
  apply is_lim_seq_minus'; [apply limit_of_sum; intros|]; apply limit_scale, IH.
Qed.

Lemma series_start n f x : series (S n) f 0 x = after_steps 0 f x.
Proof.
  unfold series, poisson; rewrite sum_first, sum_zero, Rmult_0_r, Ropp_0, exp_0; [simpl; field|].
  intros; simpl pow; unfold Rdiv; ring.
Qed.

Lemma series_solves n f x : In x states ->
  solves (total c x)
    (fun t => after_jump c (series n f t) x
              - (top_rate - total c x) * (poisson (top_rate * t) n * after_steps n f x))
    (fun t => series (S n) f t x).
Proof.
  intros inside t; eapply same_derivative.
  { apply derivative_of_sum; intros k; apply derivative_scale_right, poisson_derivative. }
  cbv beta.
  induction n as [|n IH].
  - unfold series; cbn -[after_steps]; rewrite after_jump_const; ring.
  - rewrite sum_last, IH; unfold series; rewrite (sum_last (S n)).
    replace (after_jump c (fun x => sum (below (S n)) _) x) with
      (after_jump c (fun y => poisson (top_rate * t) n * after_steps n f y + series n f t y) x)
      by (apply sum_ext; intros; rewrite sum_last; unfold series; ring).
    rewrite after_jump_linear; unfold series.
    pose proof (f_equal (Rmult (poisson (top_rate * t) n)) (after_steps_inside n f x inside)); lra.
Qed.

(* The series is below any functions that start above it, and gain at least as the chain does. *)
Lemma series_below_bounds g top (bound source : nat -> R -> State -> R) :
  (forall y, 0 <= g y <= top) -> (forall n y, g y <= bound (S n) 0 y) ->
  (forall n t x, 0 <= t -> 0 <= bound n t x /\ after_jump c (bound n t) x <= source n t x) ->
  (forall n x, solves (total c x) (fun t => source n t x) (fun t => bound (S n) t x)) ->
  forall n t x, 0 <= t -> series n g t x <= bound n t x.
Proof.
  intros range start gains equation; induction n as [|n IH]; intros t x ge0; [now apply gains|].
  destruct (indicator_cases (In x states)) as [[inside _]|[outside _]].
  2: { unfold series; rewrite sum_zero; [now apply gains|]; intros; rewrite after_steps_outside;
         auto; ring. }
  apply (comparison _ _ _ _ _ (series_solves n g x inside) (equation n x)); auto.
  - intros r after; pose proof (after_jump_le c _ _ x (fun y => IH r y after));
      pose proof (gains n r x after).
    enough (0 <= (top_rate - total c x) * (poisson (top_rate * r) n * after_steps n g x)) by lra.
    pose proof (top_above x inside); apply Rmult_le_pos; [lra|apply Rmult_le_pos].
    + apply poisson_nonnegative; nra.
    + now apply (after_steps_range n g top).
  - rewrite series_start; cbn [after_steps]; now rewrite indicator_true, Rmult_1_l.
Qed.

Lemma series_converges n (f : nat -> State -> R) g t x :
  (forall y, is_lim_seq (fun m => f m y) (g y)) ->
    is_lim_seq (fun m => series n (f m) t x) (series n g t x).
Proof. intros; apply limit_of_sum; intros; now apply limit_scale, after_steps_converges. Qed.

Lemma series_linear n a f g t x :
  series n (fun y => a * f y + g y) t x = a * series n f t x + series n g t x.
Proof.
  unfold series; rewrite <- sum_scale, <- sum_plus; apply sum_ext; intros.
  rewrite after_steps_linear; ring.
Qed.

(* The time s that follows the step is what lets steps be joined. *)
Section Below.
Variables (f : State -> R) (s t : R) (n : nat) (x : State).
Hypotheses (range : forall y, 0 <= f y <= 1) (later : 0 <= s) (ge0 : 0 <= t).
Let tame := range_is_bounded f 1 range.

Local Lemma shifted k y : solves (total c y)
  (fun r => after_jump c (early_mean c k f (r + s)) y) (fun r => early_mean c (S k) f (r + s) y).
Proof.
  intros r; pose proof (backward c k f y (r + s)) as slope.
  eapply same_derivative; [apply (is_derive_comp _ (fun r => r + s) r _ 1 slope)|apply Rmult_1_l].
  auto_derive; auto; ring.
Qed.

Lemma series_below : series n (mean_at c s f) t x <= mean_at c (t + s) f x.
Proof.
  apply (limit_le (fun m => series n (early_mean c m f s) t x)
    (fun m => early_mean c (m + n) f (t + s) x)).
  - apply series_converges; auto using early_mean_converges.
  - apply (is_lim_seq_incr_n (fun m => early_mean c m f (t + s) x)), early_mean_converges; auto;
      lra.
  - intros m; rewrite Nat.add_comm.
    apply (series_below_bounds _ 1 (fun k r => early_mean c (k + m) f (r + s))
      (fun k r => after_jump c (early_mean c (k + m) f (r + s)))); auto using early_mean_range.
    + intros k y; rewrite Rplus_0_l; induction (S k) as [|j IH]; [apply Rle_refl|].
      now apply (Rle_trans _ _ _ IH), (early_mean_grows c _ f 1).
    + intros k r y ?; split; [apply (early_mean_range c _ f 1); auto|]; lra.
    + intros k; apply shifted.
Qed.

(* This is not the last lemma for 1 - f, since paths that explode count here. *)
Lemma series_below_complement :
  series n (fun y => 1 - mean_at c s f y) t x <= 1 - mean_at c (t + s) f x.
Proof.
  assert (limit : forall r y, 0 <= r ->
    is_lim_seq (fun m => 1 - early_mean c (S m) f r y) (1 - mean_at c r f y)).
  { intros r y ?; apply is_lim_seq_minus'; [apply is_lim_seq_const|].
    now apply (is_lim_seq_incr_1 (fun m => early_mean c m f r y)), early_mean_converges. }
  apply (limit_le _ _ _ _ (series_converges n _ _ t x (fun y => limit s y later))
    (limit (t + s) x ltac:(lra))).
  intros m; pose proof (early_mean_range c (S m) f 1 range) as within.
  apply (series_below_bounds _ 1 (fun _ r y => 1 - early_mean c (S m) f (r + s) y)
    (fun _ r y => total c y - after_jump c (early_mean c m f (r + s)) y)); auto.
  - intros y; specialize (within s y); lra.
  - intros; rewrite Rplus_0_l; lra.
  - intros _ r y ?; split; [specialize (within (r + s) y); lra|].
    unfold after_jump, total; rewrite <- sum_minus; apply sum_le; intros j _.
    pose proof (early_mean_grows c m f 1 range (r + s) (target c y j) ltac:(lra)).
    pose proof (rate_nonnegative _ c y j); nra.
  - intros _ y r; apply (same_derivative _ _ _ _
      (is_derive_minus _ _ _ _ _ (is_derive_const 1 r) (shifted m y r))).
    unfold minus, plus, opp, zero; cbn -[early_mean]; ring.
Qed.

End Below.

(* Split f into its positive and negative parts. *)
Lemma series_below_signed f s t n x : small f -> 0 <= s -> 0 <= t ->
  series n (fun y => 1 + mean_at c s f y) t x <= 1 + mean_at c (t + s) f x.
Proof.
  intros range later ge0; set (up y := Rmax (f y) 0); set (down y := up y - f y).
  assert (parts : (forall y, 0 <= up y <= 1) /\ forall y, 0 <= down y <= 1).
  { split; intros y; specialize (range y); unfold down, up, Rmax; destruct Rle_dec; lra. }
  destruct parts as [for_up for_down].
  assert (split : forall r y, 0 <= r -> 1 + mean_at c r f y
    = 1 * mean_at c r up y + (1 - mean_at c r down y)).
  { intros r y ?; replace f with (fun y => -1 * down y + up y) at 1.
    - rewrite mean_at_linear; eauto using range_is_bounded; ring.
    - apply functional_extensionality; intros; unfold down; ring. }
  rewrite (functional_extensionality _ _ (fun y => split s y later)), series_linear, split by lra.
  pose proof (series_below up s t n x for_up later ge0).
  pose proof (series_below_complement down s t n x for_down later ge0); lra.
Qed.

End Series.
