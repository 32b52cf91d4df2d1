(* The law of the state that [direct_method] is in at the horizon, under independent ideal pairs. *)
From Ssaref Require Import Procedure.
From Ssaref Require Export law.StepMean law.Forward.

Section FinalState.
Context {State : Type} (m : model reals State).
Let c := chain_of m.

Definition last_state (x0 : State) (events : list (event reals State)) : State :=
  fold_left (fun _ e => state e) events x0.

(* f at the end of a path that has fewer than n events, and so ends within n pairs. Otherwise 0. *)
Definition observed (f : State -> R) (n : nat) x0 events : R :=
  if length events <? n then f (last_state x0 events) else 0.

Lemma resumed_mean f (horizon : R) n : forall count (t : R) x, t <= horizon ->
  has_joint_mean ideal_pair n
    (fun draws => observed f n x (fst (resume m horizon None count t x draws)))
    (early_mean c n f (horizon - t) x).
Proof.
  induction n as [|n IH]; intros count t x early; [reflexivity|].
  set (worth (o : outcome reals State) :=
    match o with Stop _ => f x | Fire e => early_mean c n f (horizon - time e) (state e) end).
  exists (fun pair => worth (step m horizon None count t x (Some pair))).
  destruct (total_nonnegative c x) as [live|rest]; split.
  - intros [e u]; cbn [resume seq.ohead]; rewrite (step_in_motion m _ None _ _ _ e u live) by easy.
    cbv zeta; destruct Rle_dec; [apply (joint_mean_const _ _ (f x))|apply IH; simpl; lra].
  - set (later s := after_jump c (early_mean c n f (horizon - t - s)) x).
    eapply same_mean; [apply (step_mean_by_primitive m horizon None count t x live ltac:(easy)
      early worth (fun s => exp (- (total c x * s)) * later s)
      (fun s => - exp (- (total c x * s)) * early_mean c (S n) f (horizon - t - s) x))|easy|].
    + intros s _; f_equal; apply sum_ext; intros; simpl; do 2 f_equal; ring.
    + intros s; auto_derive;
        apply (after_jump_smooth c (fun s => early_mean c n f (horizon - t - s))).
      intros y; apply (ex_derive_comp (fun r => early_mean c n f r y));
        [apply early_mean_smooth|now auto_derive].
    + intros s; pose proof (backward c n f x) as slope;
        set (whole r := early_mean c (S n) f r x) in slope.
      change (early_mean c (S n) f (horizon - t - ?s) x) with (whole (horizon - t - s)).
      auto_derive; [eexists; apply slope|]; rewrite (derivative_is _ _ _ (slope _));
        unfold later, Rminus; ring.
    + fold c; rewrite (Rminus_diag_eq (horizon - t)), early_mean_start, Rminus_0_r, Rmult_0_r,
        Ropp_0, exp_0 by easy.
      cbn [worth]; ring.
  - intros pair; cbn [resume seq.ohead].
    destruct (step_at_rest m horizon None count t x (Some pair) (eq_sym rest)) as [reason stopped].
    rewrite stopped; apply (joint_mean_const _ _ (f x)).
  - apply (same_mean _ _ _ _ _ (mean_const ideal_pair (f x))).
    + intros pair; now destruct (step_at_rest m horizon None count t x (Some pair) (eq_sym rest))
        as [reason ->].
    + symmetry; apply early_mean_at_rest; auto; lra.
Qed.

(* With n ideal pairs, what the procedure's path shows of f at the horizon has the mean [means n],
   and these tend to [limit]. Only a path that explodes is never counted. *)
Definition has_final_mean (horizon : R) x0 f (limit : R) := exists means : nat -> R,
  (forall n, has_joint_mean ideal_pair n
     (fun draws => observed f n x0 (fst (direct_method m horizon None x0 draws))) (means n)) /\
  is_lim_seq means limit.

(* [LAW-4] On any state set, the procedure's state has the law of the model's chain. *)
Theorem path_law horizon x0 f :
  0 <= horizon -> bounded f -> has_final_mean horizon x0 f (mean_at c horizon f x0).
Proof.
  intros ge0 tame; exists (fun n => early_mean c n f horizon x0); split;
    [|now apply early_mean_converges].
  intros n; generalize (resumed_mean f horizon n O 0 x0 ge0); now rewrite Rminus_0_r.
Qed.

(* [LAW-4] On a finite closed set, the chances of the procedure's states solve the equation. *)
Theorem master_equation states x0 :
  NoDup states -> In x0 states ->
  (forall x j, In x states -> 0 < rate c x j -> In (jump m x j) states) ->
  exists p : R -> State -> R, forall t, 0 <= t ->
    sum states (p t) = 1 /\ forall y, In y states ->
      has_final_mean t x0 (at_state y) (p t y) /\ p 0 y = at_state y x0 /\
      is_derive (fun t => p t y) t (flow c states (p t) y).
Proof.
  intros distinct start closed.
  destruct (chain_solves_master_equation c states x0 distinct start closed)
    as [p [law [mass slope]]].
  exists p; intros t ge0; split; auto; intros y inside; rewrite !law, mean_at_start by (auto; lra).
  split; auto; apply path_law, (range_is_bounded _ 1); auto; intros; apply indicator_range.
Qed.

End FinalState.
