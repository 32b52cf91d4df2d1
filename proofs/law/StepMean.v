(* The law of the procedure's own [step] under an ideal pair, as the mean of any function of it. *)
From Ssaref Require Import Selection Procedure.
From Ssaref Require Export analysis.Means law.Chain law.RealProcedure.

(* So that rewriting sees MathComp's name for the real numbers and Coq's as the same. *)
#[export] Set Keyed Unification.

Section StepMean.
Context {State : Type} (m : model reals State) (horizon : R) (budget : option nat).
Variables (n : nat) (t : R) (x : State).
Let c := chain_of m.
Hypotheses (live : 0 < total c x) (unspent : budget <> Some n) (early : t <= horizon).

(* The outcome in which channel j fires after the wait s. *)
Definition fired (s : R) (j : nat) := Fire (@Event reals _ (t + s) j (jump m x j)).

Definition is_density (f : outcome reals State -> R) (density : R -> R) := forall s, 0 <= s ->
  exp (- (total c x * s)) * sum (channels c x) (fun j => rate c x j * f (fired s j)) = density s.

(* [LAW-3] [STOP-2] Channel j fires after the wait s with the density a_j exp(-total s), as far as
   the horizon. The rest of the probability goes to the status Horizon. *)
Theorem step_mean f density :
  is_density f density -> (forall s, continuous density s) ->
  ideal_pair (fun pair => f (step m horizon budget n t x (Some pair)))
    (exp (- (total c x * (horizon - t))) * f (Stop Horizon) + RInt density 0 (horizon - t)).
Proof.
  intros same tame; set (cut := exp (- (total c x * (horizon - t)))).
  set (wait v := - ln v / total c x).
  assert (cut_range : 0 < cut <= 1) by (split; [apply exp_pos|rewrite <- exp_0; apply exp_le; nra]).
  assert (undo : forall v, 0 < v -> exp (- (total c x * wait v)) = v).
  { intros v ?; rewrite <- (exp_ln v) at 2 by easy; f_equal; unfold wait; field; lra. }
  assert (side : forall v, 0 < v -> horizon <= t + wait v <-> v <= cut).
  { intros v positive; rewrite <- (undo v positive) at 2; split; intros le; [apply exp_le; nra|].
    apply Rnot_lt_le; intros lt; apply (Rle_not_lt _ _ le), exp_increasing; nra. }
  exists (fun v => if Rle_dec v cut then f (Stop Horizon) else density (wait v) / (total c x * v));
    split.
  - intros v [positive below_one]; specialize (side v positive).
    eapply is_RInt_ext; [intros u _; rewrite (step_in_motion m _ _ _ _ _ _ u live unspent);
      reflexivity|].
    cbv zeta; fold c (wait v); destruct (Rle_dec horizon _), (Rle_dec v cut); try (exfalso; tauto).
    + apply (same_integral _ _ _ _ _ _
        (flat_integral (fun _ => f (Stop Horizon)) 0 1 _ Rle_0_1 (fun _ _ => eq_refl))); auto; lra.
    + apply (same_integral _ _ _ _ _ _
        (mean_over_channels m x (fun j => f (fired (wait v) j)) live)); auto; [lra|].
      rewrite <- same, undo; auto; [fold c; field; lra|].
      pose proof (ln_below_tangent v positive); apply Rdiv_le_0_compat; lra.
  - apply (joined_integrals _ 0 cut).
    + rewrite <- (Rminus_0_r cut) at 2; apply flat_integral; [lra|]; intros v ?; destruct Rle_dec;
        lra.
    + assert (substituted := is_RInt_comp density wait (fun v => - / (total c x * v)) 1 cut).
      rewrite Rmin_right, Rmax_left in substituted by lra.
      replace (wait 1) with 0 in substituted by (unfold wait; rewrite ln_1; field; lra).
      replace (wait cut) with (horizon - t) in substituted
        by (unfold wait, cut; rewrite ln_exp; field; lra).
      eapply same_integral; [apply (is_RInt_opp (V := R_NormedModule)), is_RInt_swap,
        substituted|lra| |apply Ropp_involutive].
      * auto.
      * intros v ?; split; [unfold wait; auto_derive; [|field]; lra|apply smooth_is_continuous;
          auto_derive; nra].
      * intros v ?; destruct Rle_dec; [lra|].
        change (- (- / (total c x * v) * density (wait v)) = density (wait v) / (total c x * v));
          field; lra.
Qed.

(* The same, when the density has a known primitive. *)
Lemma step_mean_by_primitive f density (primitive : R -> R) :
  is_density f density -> (forall s, ex_derive density s) ->
    (forall s, is_derive primitive s (density s)) ->
  ideal_pair (fun pair => f (step m horizon budget n t x (Some pair)))
    (exp (- (total c x * (horizon - t))) * f (Stop Horizon) +
      (primitive (horizon - t) - primitive 0)).
Proof.
  intros same smooth slope; generalize (step_mean f density same).
  rewrite (is_RInt_unique _ _ _ _ (integral_by_primitive _ _ 0 (horizon - t) slope smooth)).
  auto using smooth_is_continuous.
Qed.

End StepMean.
