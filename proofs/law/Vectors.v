(* Vectors of probabilities on a projection, and the matrices that act on them. *)
From Ssaref Require Export law.Series.

(* The function that is 1 at y and 0 elsewhere. *)
Definition at_state {State} (y x : State) : R := indicator (x = y).

Section Vectors.
Context {State : Type} (c : chain State) (states : list State).
Implicit Types (p f : State -> R).

Definition paired p f : R := sum states (fun x => p x * f x).

(* Q p, the right side of the master equation: the flow into y less the flow out of it. *)
Definition flow p y : R := paired p (after_jump c (at_state y)) - total c y * p y.

(* (I + Q / top_rate)^k p. *)
Fixpoint power (top_rate : R) (k : nat) p : State -> R :=
  match k with
  | O => p
  | S j => fun y => power top_rate j p y + flow (power top_rate j p) y / top_rate
  end.

Hypothesis distinct : NoDup states.

Lemma paired_at_state y f : In y states -> paired (at_state y) f = f y.
Proof.
  intros inside; rewrite <- (Rmult_1_l (f y)), <- (indicator_true _ inside), <- sum_single by easy.
  apply sum_ext; intros x _; now rewrite (indicator_iff (y = x) (x = y)).
Qed.

Lemma paired_comm p f : paired p f = paired f p.
Proof. apply sum_ext; intros; apply Rmult_comm. Qed.

Lemma paired_flow p f : paired (flow p) f
  = paired p (generator c (fun y => indicator (In y states) * f y)).
Proof.
  unfold paired, flow, generator.
  rewrite (sum_ext _ _ (fun y => sum states (fun x => p x * (after_jump c (at_state y) x * f y))
                                 - total c y * p y * f y)).
  2: { intros; rewrite Rmult_minus_distr_r; unfold paired; rewrite <- sum_scale_right.
       f_equal; apply sum_ext; intros; ring. }
  rewrite sum_minus, sum_swap, <- sum_minus; apply sum_ext; intros x inside.
  rewrite sum_scale, (indicator_true _ inside).
  enough (sum states (fun y => after_jump c (at_state y) x * f y)
          = after_jump c (fun y => indicator (In y states) * f y) x) as -> by ring.
  unfold after_jump.
  rewrite (sum_ext _ _ (fun y =>
    sum (channels c x) (fun j => rate c x j * (at_state y (target c x j) * f y)))).
  - rewrite sum_swap; apply sum_ext; intros; unfold at_state; now rewrite sum_scale, sum_single.
  - intros; rewrite <- sum_scale_right; apply sum_ext; intros; ring.
Qed.

(* Acting on the vector is the same as acting on the function. *)
Lemma paired_power top_rate k p f :
  paired (power top_rate k p) f = paired p (after_steps c states top_rate k f).
Proof.
  assert (first_step : forall k f, after_steps c states top_rate (S k) f
    = after_steps c states top_rate k (after_steps c states top_rate 1 f)).
  { clear; induction k as [|k IH]; intros f; apply functional_extensionality; intros x.
    - cbn [after_steps]; destruct (indicator_cases (In x states)) as [[_ ->]|[_ ->]]; ring.
    - set (g := after_steps _ _ _ 1 f); cbn [after_steps]; unfold g; now rewrite <- IH. }
  revert f; induction k as [|k IH]; intros f.
  { apply sum_ext; intros; simpl; rewrite indicator_true; auto; ring. }
  rewrite first_step, <- IH; cbn [power]; set (q := power top_rate k p).
  transitivity (paired q f + / top_rate * paired (flow q) f); [|rewrite paired_flow];
    unfold paired; rewrite <- sum_scale, <- sum_plus; apply sum_ext; intros x inside.
  - unfold Rdiv; ring.
  - cbn [after_steps]; rewrite (indicator_true _ inside); unfold Rdiv; ring.
Qed.

End Vectors.
