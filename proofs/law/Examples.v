(* Models that meet the hypotheses of this folder's theorems, and laws known in closed form. *)
From Ssaref Require Import Procedure.
From Ssaref Require Export law.FinalState.

(* One channel of rate 1. *)
Definition clock {State} (next : State -> State) : model reals State :=
  @Model reals State (fun _ => 1 :: nil) (fun x _ => next x) (fun _ => true).

Lemma clock_rate {State} (next : State -> State) x : rate (chain_of (clock next)) x 0 = 1.
Proof.
  simpl; unfold legal_rate, legal; simpl.
  now rewrite ssrbool.implybT, (ssrnum.Num.Theory.ler01 (R := Rstruct.R_numDomainType)).
Qed.

Lemma clock_sum {State} (next : State -> State) x g :
  sum (channels (chain_of (clock next)) x) (fun j => rate (chain_of (clock next)) x j * g j) = g O.
Proof. change (channels _ _) with (O :: nil); cbn [sum]; rewrite clock_rate; ring. Qed.

Lemma clock_total {State} (next : State -> State) x : total (chain_of (clock next)) x = 1.
Proof. rewrite <- (clock_sum next x (fun _ => 1)); apply sum_ext; intros; ring. Qed.

Example first_wait_passes_the_horizon : ideal_pair
  (fun pair => indicator (step (clock S) 1 None 0 0 O (Some pair) = Stop Horizon)) (exp (- 1)).
Proof.
  eapply same_mean; [apply (step_mean (clock S) 1 None 0 0 O) with
    (f := fun o => indicator (o = Stop Horizon)) (density := fun _ => 0)|easy|];
    rewrite ?clock_total; try easy; try lra.
  - intros s _; rewrite clock_sum, indicator_false; [ring|easy].
  - intros; apply continuous_const.
  - rewrite indicator_true, (is_RInt_unique _ _ _ _
      (flat_integral (fun _ => 0) 0 (1 - 0) 0 ltac:(lra) ltac:(easy))) by easy.
    replace (- (1 * (1 - 0))) with (-1); ring.
Qed.

Example counter_has_a_law :
  has_final_mean (clock S) 1 O (at_state 2%nat) (mean_at (chain_of (clock S)) 1 (at_state 2%nat) O).
Proof. apply path_law, (range_is_bounded _ 1); [lra|intros; apply indicator_range]. Qed.

(* A switch that starts on is on at the time t with the chance (1 + exp(-2t)) / 2. *)
Example switch_law t : 0 <= t ->
  has_final_mean (clock negb) t true (at_state true) ((1 + exp (- (2 * t))) / 2).
Proof.
  intros ge0; assert (listed : forall x, In x [true; false]) by (intros []; simpl; auto).
  destruct (master_equation (clock negb) [true; false] true) as [p law]; auto.
  { repeat constructor; simpl; intuition congruence. }
  set (on t := p t true); set (excess k t := k * exp (2 * t) * (on t - 1 / 2)).
  assert (steady : forall k, excess k 0 <= excess k t).
  { intros k; apply (rises _ (fun _ => 0)); auto; intros s [after _]; split; [|lra].
    destruct (law s after) as [whole each]; destruct (each true (listed _)) as [_ [_ slope]].
    unfold excess; auto_derive; [eexists; apply slope|]; rewrite (derivative_is on _ _ slope).
    unfold flow, paired, after_jump, on, at_state; cbn [sum] in *; rewrite !clock_sum, clock_total.
    rewrite indicator_false, indicator_true by easy; replace (p s false) with (1 - p s true) by lra;
      field. }
  destruct (proj2 (law t ge0) true (listed _)) as [chance [start _]].
  replace (_ / 2) with (p t true); auto; pose proof (steady 1); pose proof (steady (-1)).
  unfold excess, on, at_state in *; rewrite start, indicator_true, Rmult_0_r, exp_0 in * by easy.
  pose proof (exp_inverse (2 * t)); pose proof (exp_pos (2 * t)); nra.
Qed.
