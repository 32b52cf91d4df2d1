(* Indicators, and finite sums of real numbers. *)
From Coq Require Export Reals Lra Lia List FunctionalExtensionality.
From Coq Require Import ClassicalDescription.
Export ListNotations.
Open Scope R_scope.

Definition indicator (P : Prop) : R := if excluded_middle_informative P then 1 else 0.

Lemma indicator_cases P : (P /\ indicator P = 1) \/ (~ P /\ indicator P = 0).
Proof. unfold indicator; destruct excluded_middle_informative; auto. Qed.

Lemma indicator_true (P : Prop) : P -> indicator P = 1.
Proof. destruct (indicator_cases P); tauto. Qed.

Lemma indicator_false P : ~ P -> indicator P = 0.
Proof. destruct (indicator_cases P); tauto. Qed.

Lemma indicator_range P : 0 <= indicator P <= 1.
Proof. destruct (indicator_cases P) as [[_ ->]|[_ ->]]; lra. Qed.

Lemma indicator_iff P Q : P <-> Q -> indicator P = indicator Q.
Proof.
  destruct (indicator_cases P) as [[? ->]|[? ->]], (indicator_cases Q) as [[? ->]|[? ->]]; tauto.
Qed.

Section Sums.
Context {A : Type}.
Implicit Types (l : list A) (f g : A -> R).

Fixpoint sum l f : R := match l with [] => 0 | a :: rest => f a + sum rest f end.

Lemma sum_le l f g : (forall a, In a l -> f a <= g a) -> sum l f <= sum l g.
Proof. induction l; simpl; intros below; [lra|apply Rplus_le_compat; auto]. Qed.

Lemma sum_ext l f g : (forall a, In a l -> f a = g a) -> sum l f = sum l g.
Proof. intros same; apply Rle_antisym; apply sum_le; intros a ?; rewrite same; auto; lra. Qed.

Lemma sum_const l c : sum l (fun _ => c) = INR (length l) * c.
Proof. induction l as [|a l IH]; [simpl|cbn [sum length]; rewrite S_INR, IH]; ring. Qed.

Lemma sum_zero l f : (forall a, In a l -> f a = 0) -> sum l f = 0.
Proof. intros zero; rewrite (sum_ext _ _ _ zero), sum_const; ring. Qed.

Lemma sum_nonnegative l f : (forall a, In a l -> 0 <= f a) -> 0 <= sum l f.
Proof. intros; rewrite <- (sum_zero l (fun _ => 0)); auto using sum_le. Qed.

Lemma sum_plus l f g : sum l (fun a => f a + g a) = sum l f + sum l g.
Proof. induction l; simpl; lra. Qed.

Lemma sum_minus l f g : sum l (fun a => f a - g a) = sum l f - sum l g.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale l c f : sum l (fun a => c * f a) = c * sum l f.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale_right l c f : sum l (fun a => f a * c) = sum l f * c.
Proof. induction l; simpl; lra. Qed.

Lemma sum_app l l' f : sum (l ++ l') f = sum l f + sum l' f.
Proof. induction l; simpl; lra. Qed.

Lemma sum_abs l f : Rabs (sum l f) <= sum l (fun a => Rabs (f a)).
Proof.
  induction l as [|a l IH]; simpl; [rewrite Rabs_R0; lra|].
  pose proof (Rabs_triang (f a) (sum l f)); lra.
Qed.

Lemma sum_positive l f : l <> [] -> (forall a, 0 < f a) -> 0 < sum l f.
Proof.
  destruct l as [|a l]; [easy|]; intros _ positive; simpl.
  apply Rplus_lt_le_0_compat; auto using sum_nonnegative, Rlt_le.
Qed.

(* A sum in which only one term counts. *)
Lemma sum_single l b f :
  NoDup l -> sum l (fun a => indicator (b = a) * f a) = indicator (In b l) * f b.
Proof.
  induction 1 as [|a l absent _ IH]; simpl; [rewrite indicator_false; [ring|easy]|].
  rewrite IH; destruct (indicator_cases (b = a)) as [[-> ->]|[other ->]].
  - rewrite (indicator_false _ absent), indicator_true; auto; ring.
  - rewrite (indicator_iff (a = b \/ _) (In b l)); [ring|intuition congruence].
Qed.

Definition greatest l f : R :=
  match l with [] => 0 | a :: rest => fold_right (fun b => Rmax (f b)) (f a) rest end.

Lemma greatest_above l f a : In a l -> f a <= greatest l f.
Proof.
  destruct l as [|first rest]; [easy|]; simpl.
  induction rest as [|b rest IH]; simpl; [intros [->|[]]; lra|].
  intros [same|[->|later]]; [|apply Rmax_l|]; refine (Rle_trans _ _ _ _ (Rmax_r _ _)); auto.
Qed.

End Sums.

Lemma sum_swap {A B} (l : list A) (l' : list B) f :
  sum l (fun a => sum l' (f a)) = sum l' (fun b => sum l (fun a => f a b)).
Proof. induction l as [|a l IH]; simpl; [now rewrite sum_zero|now rewrite sum_plus, IH]. Qed.

Lemma sum_map {A B} (l : list A) (g : A -> B) f : sum (map g l) f = sum l (fun a => f (g a)).
Proof. induction l; simpl; congruence. Qed.

(* The numbers 0, 1, ..., n - 1. *)
Definition below (n : nat) : list nat := seq 0 n.

Lemma in_below k n : In k (below n) <-> (k < n)%nat.
Proof. unfold below; rewrite in_seq; lia. Qed.

Lemma sum_last n f : sum (below (S n)) f = sum (below n) f + f n.
Proof. unfold below; rewrite seq_S, sum_app; simpl; ring. Qed.

Lemma sum_first n f : sum (below (S n)) f = f O + sum (below n) (fun k => f (S k)).
Proof. unfold below; simpl; now rewrite <- seq_shift, sum_map. Qed.

Lemma length_positive {A} (l : list A) : l <> [] -> 0 < INR (length l).
Proof. destruct l; [easy|]; intros _; apply lt_0_INR; simpl; lia. Qed.
