(* How the errors of steps add up, for a chain on any state set. All arithmetic is real. *)
From Ssaref Require Export law.Vectors.

(* Probabilities on a finite list of states. Any other state has the probability 0. *)
Record vector (State : Type) := Vector { support : list State; entry : State -> R }.
Arguments Vector {State}.
Arguments support {State}.
Arguments entry {State}.

Section Errors.
Context {State : Type} (c : chain State).
Implicit Types (p q r : vector State) (f : State -> R).

Definition mean_under p f : R := paired (support p) (entry p) f.
Definition mass p : R := sum (support p) (entry p).
Definition point (x : State) := Vector (x :: nil) (fun _ => 1).
Definition distance (states : list State) (a b : State -> R) :=
  sum states (fun x => Rabs (a x - b x)).

(* q is within [error], in the 1-norm, of the true law a time h after p. So it stays when both
   evolve for a further time s. *)
Definition approximates p (h : R) q (error : R) := forall s f, 0 <= s -> small f ->
  Rabs (mean_under p (mean_at c (h + s) f) - mean_under q (mean_at c s f)) <= error.

Lemma paired_distance states a b f :
  small f -> Rabs (paired states a f - paired states b f) <= distance states a b.
Proof.
  intros range; unfold paired; rewrite <- sum_minus; apply (Rle_trans _ _ _ (sum_abs _ _)), sum_le.
  intros x _; rewrite <- Rmult_minus_distr_r, Rabs_mult.
  pose proof (Rabs_le (f x) 1 (range x)); pose proof (Rabs_pos (a x - b x)); nra.
Qed.

(* [CME-1] The true evolution never takes two vectors further apart. *)
Theorem contraction states a b :
  approximates (Vector states a) 0 (Vector states b) (distance states a b).
Proof. intros s f ge0 range; rewrite Rplus_0_l; now apply paired_distance, mean_at_small. Qed.

(* [CME-1] *)
Theorem errors_add p h q first k r second :
  0 <= k -> approximates p h q first -> approximates q k r second ->
    approximates p (h + k) r (first + second).
Proof.
  intros ge0 to_q to_r s f later range; rewrite Rplus_assoc.
  specialize (to_q (k + s) f ltac:(lra) range); specialize (to_r s f later range).
  rewrite Rabs_le_between in *; lra.
Qed.

(* [CME-1] [CME-3] Moving to another projection costs the probability of the states left behind. *)
Theorem dropping_states old new a : NoDup old -> NoDup new ->
  approximates (Vector old a) 0 (Vector new (fun x => indicator (In x old) * a x))
    (sum old (fun x => indicator (~ In x new) * Rabs (a x))).
Proof.
  intros for_old for_new s f ge0 range;
    generalize (contraction old a (fun x => indicator (In x new) * a x) s f ge0 range).
  intros bound; eapply Rle_trans; [|eapply Rle_trans; [exact bound|]]; apply Req_le.
  - do 2 f_equal; unfold mean_under, paired; cbn [support entry];
      set (g x := a x * mean_at c s f x).
    transitivity (sum new (fun y => sum old (fun x => indicator (y = x) * g x))).
    + apply sum_ext; intros; rewrite sum_single by easy; apply Rmult_assoc.
    + rewrite sum_swap; apply sum_ext; intros x _; rewrite Rmult_assoc; fold (g x);
        rewrite <- sum_single by easy.
      apply sum_ext; intros y _; destruct (indicator_cases (x = y)) as [[-> _]|[other ->]]; [easy|].
      rewrite indicator_false; auto; ring.
  - apply sum_ext; intros x _; destruct (indicator_cases (In x new)) as [[inside ->]|[outside ->]].
    + rewrite indicator_false, Rmult_1_l, Rminus_diag_eq, Rabs_R0 by tauto; ring.
    + now rewrite indicator_true, Rmult_0_l, Rminus_0_r, Rmult_1_l.
Qed.

Lemma mean_of_sum (states : list State) (k : State -> R) t x : 0 <= t ->
  let f y := sum states (fun z => k z * at_state z y) in
  bounded f /\ mean_at c t f x = sum states (fun z => k z * mean_at c t (at_state z) x).
Proof.
  intros ge0; induction states as [|z rest [tame IH]]; cbn [sum].
  - split; [apply bounded_const|];
      pose proof (mean_at_range c (fun _ => 0) 0 t x ltac:(intros; lra) ge0); lra.
  - pose proof (range_is_bounded (at_state z) 1 (fun y => indicator_range _)).
    split; [now apply (bounded_linear _ (at_state z))|];
      now rewrite (mean_at_linear c _ (at_state z)), IH.
Qed.

(* [CME-1] What the error means: it bounds the sum of |true - computed| over any set of states. *)
Theorem error_bounds_the_sum x0 t q error states :
  0 <= t -> NoDup states -> approximates (point x0) t q error ->
  distance states (fun y => mean_at c t (at_state y) x0) (fun y => mean_under q (at_state y))
    <= error.
Proof.
  intros ge0 distinct close.
  set (side y := if Rle_dec 0 (mean_at c t (at_state y) x0 - mean_under q (at_state y)) then
    1 else -1).
  set (f y := sum states (fun z => side z * at_state z y)).
  assert (range : small f).
  { intros y; unfold f, at_state; rewrite (sum_ext _ _ _ (fun z _ => Rmult_comm _ _)), sum_single
      by easy.
    pose proof (indicator_range (In y states)); unfold side; destruct Rle_dec; lra. }
  refine (Rle_trans _ _ _ _ (Rle_trans _ _ _ (Rle_abs _) (close 0 f (Rle_refl 0) range)));
    apply Req_le.
  rewrite (functional_extensionality _ _ (mean_at_start c f)), Rplus_0_r.
  unfold mean_under at 2, paired, f; simpl sum at 1;
    rewrite (proj2 (mean_of_sum states side t x0 ge0)).
  replace (mean_under q (fun y => sum _ _)) with
    (sum states (fun z => side z * mean_under q (at_state z))).
  - rewrite Rmult_1_l, Rplus_0_r, <- sum_minus; apply sum_ext; intros y _.
    unfold side; destruct Rle_dec; [rewrite Rabs_pos_eq|rewrite Rabs_left]; lra.
  - unfold mean_under, paired; rewrite (sum_ext _ _ _ (fun z _ => eq_sym (sum_scale _ _ _))),
      sum_swap.
    apply sum_ext; intros; rewrite <- sum_scale; apply sum_ext; intros; ring.
Qed.

End Errors.
