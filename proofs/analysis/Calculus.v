(* Limits, derivatives and integrals of finite sums, and bounds on the exponential function. *)
From Ssaref Require Export analysis.Sums.
From Coquelicot Require Export Coquelicot.

(* Coquelicot states some equations in its own structures, where [ring] does not see the reals. *)
Ltac in_reals := match goal with |- ?a = ?b => change (@eq R a b) end.

Lemma derivative_is (f : R -> R) t slope : is_derive f t slope -> Derive (fun s => f s) t = slope.
Proof. apply is_derive_unique. Qed.

Lemma limit_of_sum {A} (l : list A) (f : nat -> A -> R) (limit : A -> R) :
  (forall a, In a l -> is_lim_seq (fun n => f n a) (limit a)) ->
  is_lim_seq (fun n => sum l (f n)) (sum l limit).
Proof. induction l; simpl; intros; [apply is_lim_seq_const|apply is_lim_seq_plus'; auto]. Qed.

Lemma limit_scale c (u : nat -> R) (l : R) :
  is_lim_seq u l -> is_lim_seq (fun n => c * u n) (c * l).
Proof. apply is_lim_seq_mult', is_lim_seq_const. Qed.

Lemma limit_le (u v : nat -> R) (a b : R) :
  is_lim_seq u a -> is_lim_seq v b -> (forall n, u n <= v n) -> a <= b.
Proof. intros to_a to_b le; exact (is_lim_seq_le _ _ _ _ le to_a to_b). Qed.

Lemma limit_unique (u : nat -> R) (a b : R) : is_lim_seq u a -> is_lim_seq u b -> a = b.
Proof. intros; apply Rle_antisym; apply (limit_le u u); auto using Rle_refl. Qed.

Lemma derivative_of_sum {A} (l : list A) (f : R -> A -> R) (f' : A -> R) t :
  (forall a, is_derive (fun t => f t a) t (f' a)) -> is_derive (fun t => sum l (f t)) t (sum l f').
Proof.
  intros each; induction l as [|a l IH]; simpl; [apply (is_derive_const 0)|].
  apply (is_derive_plus (fun t => f t a)); auto.
Qed.

Lemma same_derivative (f : R -> R) (t a b : R) : is_derive f t a -> a = b -> is_derive f t b.
Proof. now intros ? <-. Qed.

Lemma derivative_scale_right (f : R -> R) (t slope c : R) :
  is_derive f t slope -> is_derive (fun s => f s * c) t (slope * c).
Proof. exact (is_derive_scal_l (V := R_NormedModule) f t slope c). Qed.

Lemma smooth_is_continuous (f : R -> R) t : ex_derive f t -> continuous f t.
Proof. apply (ex_derive_continuous f). Qed.

Lemma rises (f f' : R -> R) a b :
  a <= b -> (forall t, a <= t <= b -> is_derive f t (f' t) /\ 0 <= f' t) -> f a <= f b.
Proof.
  intros le slope; destruct (MVT_gen f a b f') as [c [between gain]];
    rewrite ?Rmin_left, ?Rmax_right in * by lra.
  - intros t ?; apply slope; lra.
  - intros t ?; apply continuity_pt_filterlim, smooth_is_continuous; exists (f' t); now apply slope.
  - destruct (slope c between); nra.
Qed.

Lemma same_integral (f g : R -> R) a b (p q : R) :
  is_RInt f a b p -> a <= b -> (forall x, a < x < b -> f x = g x) -> p = q -> is_RInt g a b q.
Proof.
  intros known le same <-; revert known; apply is_RInt_ext.
  now rewrite Rmin_left, Rmax_right.
Qed.

Lemma flat_integral (f : R -> R) a b c :
  a <= b -> (forall x, a < x < b -> f x = c) -> is_RInt f a b ((b - a) * c).
Proof.
  intros le flat; apply (same_integral _ _ _ _ _ _ (is_RInt_const a b c)); auto using eq_sym.
Qed.

Lemma joined_integrals (f : R -> R) a b c (p q : R) :
  is_RInt f a b p -> is_RInt f b c q -> is_RInt f a c (p + q).
Proof. apply (is_RInt_Chasles f). Qed.

Lemma integral_by_primitive (f F : R -> R) a b :
  (forall x, is_derive F x (f x)) -> (forall x, ex_derive f x) -> is_RInt f a b (F b - F a).
Proof. intros; apply (is_RInt_derive F); auto using smooth_is_continuous. Qed.

Definition round_down (x : R) : R := IZR (Int_part x).
Definition round_up (x : R) : R := - round_down (- x).

Lemma round_down_le x : round_down x <= x.
Proof. apply base_Int_part. Qed.

Lemma round_up_ge x : x <= round_up x.
Proof. pose proof (round_down_le (- x)); unfold round_up; lra. Qed.

Lemma exp_le x y : x <= y -> exp x <= exp y.
Proof. intros [lt| ->]; [apply Rlt_le, exp_increasing|]; lra. Qed.

Lemma exp_above_tangent x : 1 + x <= exp x.
Proof. apply exp_ineq1_le. Qed.

Lemma exp_inverse x : exp (- x) * exp x = 1.
Proof. now rewrite <- exp_plus, Rplus_opp_l, exp_0. Qed.

Lemma ln_below_tangent x : 0 < x -> ln x <= x - 1.
Proof.
  intros; pose proof (exp_above_tangent (ln x)) as tangent; rewrite exp_ln in tangent; lra.
Qed.

(* The three bounds below each follow from the sign of a first or second derivative. *)
Lemma exp_negative_bound x : 0 <= x -> exp (- x) <= 1 - x + x * x / 2.
Proof.
  intros ge0.
  pose proof (rises (fun x => 1 - x + x * x / 2 - exp (- x)) (fun x => x - 1 + exp (- x)) 0 x ge0)
    as gain; cbv beta in gain; rewrite Ropp_0, exp_0 in gain.
  lapply gain; [lra|]; intros t _; split; [auto_derive; auto; field|].
  pose proof (exp_above_tangent (- t)); lra.
Qed.

Lemma rises_twice (f f' f'' : R -> R) x :
  (forall t, is_derive f t (f' t)) -> (forall t, is_derive f' t (f'' t)) ->
  f 0 = 0 -> f' 0 = 0 -> (forall t, 0 <= t -> 0 <= f'' t) -> 0 <= x -> 0 <= f x.
Proof.
  intros first second start flat convex ge0; rewrite <- start.
  apply (rises f f'); auto; intros t [? _]; split; auto; rewrite <- flat.
  apply (rises f' f''); auto; intros s [? _]; auto.
Qed.

Lemma bernstein_bound x : 0 <= x -> (1 - x / 3) * (exp x - 1 - x) <= x * x / 2.
Proof.
  intros ge0; apply Rminus_le_0.
  apply (rises_twice (fun x => x * x / 2 - (1 - x / 3) * (exp x - 1 - x))
    (fun x => (x + 2 + (x - 2) * exp x) / 3) (fun x => (1 + (x - 1) * exp x) / 3)); auto;
    try (intros t; auto_derive; auto; field); try (rewrite exp_0; field).
  intros t _; pose proof (exp_above_tangent (- t)); pose proof (exp_inverse t).
  pose proof (exp_pos t); nra.
Qed.

Lemma bennett_bound theta z : -1 <= z <= 1 ->
  exp (theta * z) <= 1 + theta * z + z * z * (exp (Rabs theta) - 1 - Rabs theta).
Proof.
  assert (positive : forall x z, 0 <= x -> z <= 1 ->
    0 <= z * z * (exp x - 1 - x) - (exp (x * z) - 1 - x * z)).
  { clear; intros x z ge0 le1.
    apply (rises_twice (fun x => z * z * (exp x - 1 - x) - (exp (x * z) - 1 - x * z))
      (fun x => z * z * (exp x - 1) - z * (exp (x * z) - 1))
      (fun x => z * z * (exp x - exp (x * z)))); auto;
      try (intros t; auto_derive; auto; ring); try (rewrite Rmult_0_l, exp_0; ring).
    intros t ?; assert (exp (t * z) <= exp t) by (apply exp_le; nra); nra. }
  intros range; unfold Rabs; destruct Rcase_abs.
  - specialize (positive (- theta) (- z)); rewrite Rmult_opp_opp with (r1 := theta) in positive;
      lra.
  - specialize (positive theta z); lra.
Qed.
