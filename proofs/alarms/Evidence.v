(* Evidence is the logarithm of an e-value. How it is built up, mixed, and turned into a test. *)
From Ssaref Require Export alarms.Ville alarms.ShippedEvidence.

Section Evidence.
Context {X : Type} (law : list X -> distribution X).
Implicit Types (h : list X) (evidence : list X -> R) (term : list X -> X -> R).

(* The sum over a history of a term that may depend on the outcomes before its own. *)
Fixpoint running term h : R :=
  match h with [] => 0 | x :: past => term past x + running term past end.

Lemma running_le f g h : (forall h x, f h x <= g h x) -> running f h <= running g h.
Proof. intros le; induction h as [|x h IH]; simpl; [|specialize (le h x)]; lra. Qed.

Lemma running_nonnegative f h : (forall h x, 0 <= f h x) -> 0 <= running f h.
Proof. intros le; induction h as [|x h IH]; simpl; [|specialize (le h x)]; lra. Qed.

Lemma running_linear a f b g h :
  running (fun h x => a * f h x - g h x * b) h = a * running f h - running g h * b.
Proof. induction h; simpl; lra. Qed.

(* Its exponential is under a supermartingale that starts at 1 or less. *)
Definition is_evidence evidence :=
  exists M, supermartingale law M /\ M [] <= 1 /\ forall h, exp (evidence h) <= M h.

(* At every level, the test that rejects on this much evidence has at most that chance to. *)
Definition keeps_level evidence :=
  forall level, 0 < level -> chance_at_most law (fun h => - ln level <= evidence h) level.

(* [KIT-4] *)
Theorem evidence_keeps_level evidence : is_evidence evidence -> keeps_level evidence.
Proof.
  intros [M [super [start above]]] level positive.
  apply (weaker_chance _ _ _ _ _ (ville law M level super start positive)); [|lra].
  intros h enough; apply exp_le in enough; rewrite exp_Ropp, exp_ln in enough by easy.
  specialize (above h); lra.
Qed.

Lemma evidence_from_terms term evidence :
  (forall h, mean_at_most law h (fun x => exp (term h x)) 1) ->
  (forall h, evidence h <= running term h) -> is_evidence evidence.
Proof.
  intros fair le; exists (fun h => exp (running term h)); simpl; rewrite exp_0.
  split; [|auto using exp_le, Rle_refl]; intros h;
    pose proof (Rlt_le _ _ (exp_pos (running term h))) as ge0.
  split; auto; apply (weaker_mean _ _ _ _ _ _ (mean_at_most_scale law h _ _ _ ge0 (fair h)));
    [|lra].
  intros x; simpl; rewrite exp_plus; lra.
Qed.

Lemma some_thetas : thetas <> [].
Proof. discriminate. Qed.

Lemma exp_mixture exponent :
  exp (mixture exponent) = sum thetas (fun theta => exp (exponent theta)) / INR (length thetas).
Proof.
  unfold mixture; generalize (greatest thetas (fun i => exponent i)); intros top.
  rewrite exp_plus, exp_ln.
  - unfold Rdiv; rewrite <- Rmult_assoc, <- sum_scale; f_equal.
    apply sum_ext; intros; rewrite <- exp_plus; f_equal; ring.
  - apply Rdiv_lt_0_compat; auto using sum_positive, length_positive, some_thetas, exp_pos.
Qed.

(* [KIT-4] The shipped mixture of evidence at each theta is evidence. *)
Theorem mixture_is_evidence (exponent : list X -> R -> R) :
  (forall theta, is_evidence (fun h => exponent h theta)) ->
    is_evidence (fun h => mixture (exponent h)).
Proof.
  intros each.
  assert (summed : forall l, exists M, supermartingale law M /\ M [] <= INR (length l) /\
    forall h, sum l (fun theta => exp (exponent h theta)) <= M h).
  { induction l as [|theta l [N [for_N [start_N over_N]]]].
    - exists (fun _ => 0); repeat split; auto using Rle_refl, exact_mean, mean_const.
    - destruct (each theta) as [M [for_M [start_M over_M]]]; exists (fun h => 1 * M h + N h).
      cbn [length sum]; rewrite S_INR; split;
        [intros h; destruct (for_M h), (for_N h); split|split]; try lra.
      + apply (mean_at_most_linear law h 1 (fun x => M (x :: h))); auto with real.
      + intros h; specialize (over_M h); specialize (over_N h); lra. }
  destruct (summed thetas) as [M [super [start above]]]; pose proof (length_positive _ some_thetas)
    as size.
  pose proof (Rinv_0_lt_compat _ size) as share; pose proof (Rinv_l _ (Rgt_not_eq _ _ size)).
  exists (fun h => / INR (length thetas) * M h); split; [intros h; destruct (super h); split|split];
    try nra.
  - apply (mean_at_most_scale law h _ (fun x => M (x :: h))); auto with real.
  - intros h; rewrite exp_mixture; specialize (above h); unfold Rdiv; nra.
Qed.

End Evidence.
