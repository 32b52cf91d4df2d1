(* Means over one random outcome and over a sequence of them, with three kinds of outcome. *)
From Ssaref Require Export analysis.Poisson.

(* A probability law, known by its means: [law f m] says that f has a mean, which is m. *)
Record distribution (X : Type) := {
  has_mean :> (X -> R) -> R -> Prop;
  mean_const c : has_mean (fun _ => c) c;
  mean_linear c f g a b :
    has_mean f a -> has_mean g b -> has_mean (fun x => c * f x + g x) (c * a + b);
  mean_le f g a b : has_mean f a -> has_mean g b -> (forall x, f x <= g x) -> a <= b
}.
Arguments mean_const {X}.
Arguments mean_linear {X}.
Arguments mean_le {X}.

Lemma same_mean {X} (law : distribution X) f g a b :
  law f a -> (forall x, f x = g x) -> a = b -> law g b.
Proof. intros known same <-; now rewrite <- (functional_extensionality _ _ same). Qed.

Lemma mean_affine {X} (law : distribution X) c d f a :
  law f a -> law (fun x => c * f x + d) (c * a + d).
Proof. intros; apply (mean_linear law c f (fun _ => d)); auto using mean_const. Qed.

(* Finitely many outcomes, each with its chance. *)
Definition finite_law {X} (outcomes : list X) (chance : X -> R) :
  (forall x, In x outcomes -> 0 <= chance x) -> sum outcomes chance = 1 -> distribution X.
Proof.
  intros ge0 total; refine {| has_mean f m := sum outcomes (fun x => chance x * f x) = m |}.
  - intros c; rewrite sum_scale_right, total; ring.
  - intros c f g a b <- <-; rewrite <- sum_scale, <- sum_plus; apply sum_ext; intros; ring.
  - intros f g a b <- <- le; apply sum_le; auto using Rmult_le_compat_l.
Defined.

(* A Poisson count. *)
Definition poisson_law (mean : R) : 0 <= mean -> distribution nat.
Proof.
  intros ge0; refine {| has_mean f m := sums_to (fun k => poisson mean k * f k) m |}.
  - intros c; generalize (limit_scale c _ _ (poisson_total mean)); rewrite Rmult_1_r.
    apply is_lim_seq_ext; intros; rewrite sum_scale_right; apply Rmult_comm.
  - intros c f g a b to_a to_b; generalize (is_lim_seq_plus' _ _ _ _ (limit_scale c _ _ to_a) to_b).
    apply is_lim_seq_ext; intros; rewrite <- sum_scale, <- sum_plus; apply sum_ext; intros; ring.
  - intros f g a b to_a to_b le; apply (limit_le _ _ _ _ to_a to_b); intros.
    apply sum_le; auto using Rmult_le_compat_l, poisson_nonnegative.
Defined.

(* The ideal pair (E, U) = (-ln V, U): a mean is an integral over U in (0, 1), and then over V. *)
Definition ideal_pair : distribution (R * R).
Proof.
  refine {| has_mean f m := exists given : R -> R,
    (forall v, 0 < v < 1 -> is_RInt (fun u => f (- ln v, u)) 0 1 (given v)) /\
      is_RInt given 0 1 m |}.
  - intros c; assert (is_RInt (fun _ => c) 0 1 c); [|now exists (fun _ => c)].
    apply (same_integral _ _ _ _ _ _ (is_RInt_const 0 1 c)); auto with real.
    unfold scal; simpl; unfold mult; simpl; ring.
  - assert (linear : forall c (f g : R -> R) (a b : R), is_RInt f 0 1 a -> is_RInt g 0 1 b ->
      is_RInt (fun x => c * f x + g x) 0 1 (c * a + b)).
    { intros c f g a b to_a to_b;
        exact (is_RInt_plus _ _ _ _ _ _ (is_RInt_scal _ _ _ c _ to_a) to_b). }
    intros c f g a b [F [inner_f outer_f]] [G [inner_g outer_g]].
    exists (fun v => c * F v + G v); auto.
  - intros f g a b [F [inner_f outer_f]] [G [inner_g outer_g]] le.
    apply (is_RInt_le F G 0 1); auto with real; intros v unit.
    apply (is_RInt_le _ _ 0 1 _ _ Rle_0_1 (inner_f v unit) (inner_g v unit)); auto.
Defined.

(* The mean of f over n independent outcomes: over the later ones, and then over the first. *)
Fixpoint has_joint_mean {X} (law : distribution X) (n : nat) (f : list X -> R) (m : R) : Prop :=
  match n with
  | O => f [] = m
  | S k => exists given : X -> R,
      (forall x, has_joint_mean law k (fun later => f (x :: later)) (given x)) /\ law given m
  end.

Lemma joint_mean_const {X} (law : distribution X) n c : has_joint_mean law n (fun _ => c) c.
Proof. induction n; simpl; auto; exists (fun _ => c); auto using mean_const. Qed.

Lemma joint_mean_le {X} (law : distribution X) n : forall f g a b,
  has_joint_mean law n f a -> has_joint_mean law n g b -> (forall l, f l <= g l) -> a <= b.
Proof.
  induction n as [|n IH]; simpl; intros f g a b; [now intros <- <-|].
  intros [F [inner_f outer_f]] [G [inner_g outer_g]] le.
  apply (mean_le law _ _ _ _ outer_f outer_g); intros x;
    now apply (IH _ _ _ _ (inner_f x) (inner_g x)).
Qed.
