(* Ville's inequality, for outcomes of any kind whose law depends on the past in any way. *)
From Ssaref Require Export analysis.Means.

Section Ville.
(* A history lists the outcomes so far, the latest first. [law h] is the law of the next. *)
Context {X : Type} (law : list X -> distribution X).
Implicit Types (h : list X) (A B : list X -> Prop) (M : list X -> R).

(* f is under a function whose mean is at most b. So f itself need not be integrable. *)
Definition mean_at_most h (f : X -> R) (b : R) :=
  exists g m, law h g m /\ (forall x, f x <= g x) /\ m <= b.

(* The chance that A holds now, or within n more outcomes, is at most p. *)
Fixpoint chance_within (n : nat) h A (p : R) : Prop :=
  1 <= p \/ ~ A h /\ 0 <= p /\
  match n with
  | O => True
  | S k => exists later, (forall x, chance_within k (x :: h) A (later x)) /\ mean_at_most h later p
  end.

(* The chance that A ever holds is at most p, however long the data go on. *)
Definition chance_at_most A (p : R) := forall n, chance_within n [] A p.

Definition supermartingale M := forall h, 0 <= M h /\ mean_at_most h (fun x => M (x :: h)) (M h).

Lemma exact_mean h f m : law h f m -> mean_at_most h f m.
Proof. exists f, m; auto using Rle_refl. Qed.

Lemma weaker_mean h f b f' b' :
  mean_at_most h f b -> (forall x, f' x <= f x) -> b <= b' -> mean_at_most h f' b'.
Proof. intros [g [m [? [? ?]]]] ? ?; exists g, m; eauto 6 using Rle_trans. Qed.

Lemma mean_at_most_linear h c f a g b : 0 <= c ->
  mean_at_most h f a -> mean_at_most h g b -> mean_at_most h (fun x => c * f x + g x) (c * a + b).
Proof.
  intros ge0 [F [m [? [over_f ?]]]] [G [m' [? [over_g ?]]]].
  exists (fun x => c * F x + G x), (c * m + m'); repeat split; [now apply mean_linear| |nra].
  intros x; specialize (over_f x); specialize (over_g x); nra.
Qed.

Lemma mean_at_most_scale h c f a : 0 <= c -> mean_at_most h f a ->
  mean_at_most h (fun x => c * f x) (c * a).
Proof.
  intros ge0 known; pose proof (exact_mean h _ _ (mean_const (law h) 0)) as nothing.
  apply (weaker_mean _ _ _ _ _ (mean_at_most_linear h c _ _ _ _ ge0 known nothing)); intros; lra.
Qed.

(* [KIT-4] *)
Theorem ville M alpha : supermartingale M -> M [] <= 1 -> 0 < alpha ->
  chance_at_most (fun h => 1 / alpha <= M h) alpha.
Proof.
  intros super start positive n.
  enough (general : forall h p, alpha * M h <= p -> chance_within n h (fun h => 1 / alpha <= M h) p)
    by (apply general; nra).
  induction n as [|n IH]; intros h p le; destruct (super h) as [ge0 falls]; simpl;
    (destruct (Rle_dec (1 / alpha) (M h)) as [high|low];
      [left; apply Rle_div_l in high; lra|right]);
    repeat split; auto; try nra.
  exists (fun x => alpha * M (x :: h)); split; [auto using Rle_refl|].
  apply (weaker_mean _ _ _ _ _ (mean_at_most_scale h alpha _ _ ltac:(lra) falls)); intros; lra.
Qed.

Lemma chance_nonnegative n h A p : chance_within n h A p -> 0 <= p.
Proof. destruct n; simpl; intuition lra. Qed.

Lemma weaker_chance A p B q :
  chance_at_most A p -> (forall h, B h -> A h) -> p <= q -> chance_at_most B q.
Proof.
  intros known implies le n; generalize (@nil X) p q le (known n); clear known le.
  induction n as [|n IH]; simpl; intros h a b le [sure|[calm [ge0 next]]]; try (left; lra);
    right; repeat split; auto; try lra.
  destruct next as [later [each mean]]; exists later; eauto using weaker_mean, Rle_refl.
Qed.

Lemma chance_of_nothing : chance_at_most (fun _ => False) 0.
Proof.
  intros n; generalize (@nil X); induction n; intros h; right; repeat split; auto with real.
  exists (fun _ => 0); auto using exact_mean, mean_const.
Qed.

Lemma chance_of_either A p B q :
  chance_at_most A p -> chance_at_most B q -> chance_at_most (fun h => A h \/ B h) (p + q).
Proof.
  intros for_A for_B n; generalize (@nil X) p q (for_A n) (for_B n); clear for_A for_B.
  induction n as [|n IH]; intros h a b for_A for_B;
    pose proof (chance_nonnegative _ _ _ _ for_A); pose proof (chance_nonnegative _ _ _ _ for_B);
    destruct for_A as [?|[? [_ next_A]]], for_B as [?|[? [_ next_B]]]; try (left; lra);
    right; repeat split; try tauto; try lra.
  destruct next_A as [f [? mean_f]], next_B as [g [? mean_g]]; exists (fun x => f x + g x); split;
    auto.
  apply (weaker_mean _ _ _ _ _ (mean_at_most_linear h 1 _ _ _ _ Rle_0_1 mean_f mean_g)); intros;
    lra.
Qed.

(* [KIT-4] Bonferroni's inequality. The events may depend on each other in any way. *)
Theorem union_bound {I} (members : list I) (A : I -> list X -> Prop) (p : I -> R) :
  (forall i, In i members -> chance_at_most (A i) (p i)) ->
  chance_at_most (fun h => exists i, In i members /\ A i h) (sum members p).
Proof.
  induction members as [|first rest IH]; simpl; intros each.
  - apply (weaker_chance _ _ _ _ chance_of_nothing); [now intros h [i [? _]]|lra].
  - apply (weaker_chance _ _ _ _
      (chance_of_either _ _ _ _ (each first ltac:(auto)) (IH ltac:(auto)))); [|lra].
    intros h [i [[->|?] ?]]; eauto.
Qed.

(* The chance that A holds now, or within n more outcomes, exists and is p. *)
Fixpoint has_chance (n : nat) h A (p : R) : Prop :=
  A h /\ p = 1 \/ ~ A h /\
  match n with
  | O => p = 0
  | S k => exists later, (forall x, has_chance k (x :: h) A (later x)) /\ law h later p
  end.

(* [KIT-4] What the bound means: it is above the exact chance, wherever that exists. *)
Theorem bound_is_above_chance A bound n p : chance_at_most A bound -> has_chance n [] A p ->
  p <= bound.
Proof.
  assert (at_most_1 : forall k h q, has_chance k h A q -> q <= 1).
  { induction k as [|k IH]; intros h q [[_ ->]|[_ next]]; try lra.
    destruct next as [later [each mean]]; apply (mean_le _ _ _ _ _ mean (mean_const _ 1)); eauto. }
  intros known; generalize (@nil X) bound p (known n); clear known.
  induction n as [|n IH]; intros h b q [sure|[calm [ge0 next]]] actual;
    try (apply at_most_1 in actual; lra); destruct actual as [[? _]|[_ actual]]; try tauto; try lra.
  destruct next as [over [each [g [m [mean_g [above le]]]]]], actual as [later [exact mean]].
  refine (Rle_trans _ _ _ (mean_le _ _ _ _ _ mean mean_g _) le); eauto using Rle_trans.
Qed.

End Ville.
