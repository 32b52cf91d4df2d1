(* Evidence from draws that fall into cells, whose probabilities are known only roughly. *)
From Ssaref Require Export alarms.Evidence.

Section Cells.
Context {X Cell : Type} (law : list X -> distribution X).
Variables (cells : list Cell) (truth : Cell -> R) (cell : X -> Cell) (counted : list X -> Prop).

(* The past decides which outcomes are counted. Each falls into a cell by the law [truth]. *)
Definition are_draws := NoDup cells /\ (forall x, In (cell x) cells) /\ forall h f,
  counted h -> law h (fun x => f (cell x)) (sum cells (fun i => truth i * f i)).

Definition counts h i := running (fun h x => indicator (counted h) * indicator (cell x = i)) h.

Hypothesis draws : are_draws.

Lemma evidence_from_cells (worth : Cell -> R) evidence :
  sum cells (fun i => truth i * exp (worth i)) <= 1 ->
  (forall h, evidence h = sum cells (fun i => counts h i * worth i)) -> is_evidence law evidence.
Proof.
  intros fair summed; destruct draws as [distinct [covered mean]].
  apply (evidence_from_terms law (fun h x => indicator (counted h) * worth (cell x))); intros h.
  - destruct (indicator_cases (counted h)) as [[yes ->]|[_ ->]].
    + apply (weaker_mean _ _ _ _ _ _ (exact_mean _ _ _ _ (mean h (fun i => exp (worth i)) yes)));
        auto.
      intros; rewrite Rmult_1_l; lra.
    + apply exact_mean, (same_mean _ _ _ _ _ (mean_const _ 1)); auto; intros;
        now rewrite Rmult_0_l, exp_0.
  - rewrite summed; apply Req_le; unfold counts; induction h as [|x h IH]; simpl;
      [apply sum_zero; intros; ring|].
    rewrite <- IH, <- (Rmult_1_l (worth _)), <- (indicator_true _ (covered x)), <- sum_single
      by easy.
    rewrite <- sum_scale, <- sum_plus; apply sum_ext; intros; ring.
Qed.

(* [KIT-4] The sum of any score, less any centre. *)
Theorem scores_give_evidence scores probabilities centre error :
  (forall i, 0 <= probabilities i) -> cells <> [] ->
  sum cells (fun i => Rabs (truth i - probabilities i)) <= error ->
  is_evidence law (fun h => score_evidence cells scores probabilities (counts h) centre error).
Proof.
  intros ge0 some close; apply mixture_is_evidence; intros theta.
  set (top := greatest _ _); set (scaled := sum cells (fun i => exp _ * probabilities i)).
  set (generating := scaled + _).
  assert (covers : 0 < generating /\ scaled + error <= generating).
  { assert (0 <= scaled) by (apply sum_nonnegative; intros; apply Rmult_le_pos;
      auto using Rlt_le, exp_pos).
    pose proof (sum_nonnegative cells _ (fun i _ => Rabs_pos (truth i - probabilities i))).
    pose proof (length_positive _ some); unfold generating; lra. }
  apply (evidence_from_cells (fun i => theta * (scores i - centre) - top + - ln generating)).
  - rewrite (sum_ext _ _ (fun i =>
      truth i * exp (theta * (scores i - centre) - top) * / generating))
      by (intros; rewrite exp_plus, exp_Ropp, exp_ln; lra).
    rewrite sum_scale_right; apply Rle_div_l; [lra|].
    apply (Rle_trans _ (scaled + sum cells (fun i => Rabs (truth i - probabilities i)))); [|lra].
    unfold scaled; rewrite <- sum_plus; apply sum_le; intros i inside.
    assert (0 < exp (theta * (scores i - centre) - top) <= 1).
    { split; [apply exp_pos|]; rewrite <- exp_0; apply exp_le, Rle_minus.
      now apply (greatest_above cells (fun i => theta * (scores i - centre))). }
    pose proof (Rle_abs (truth i - probabilities i));
      pose proof (Rabs_pos (truth i - probabilities i)); nra.
  - intros h; rewrite <- sum_scale, <- sum_scale_right, <- sum_minus; apply sum_ext; intros; ring.
Qed.

(* [KIT-4] The likelihood ratio of any alternative to upper bounds on the true probabilities. *)
Theorem ratios_give_evidence alternative bounds :
  (forall i, 0 <= alternative i) -> cells <> [] -> (forall i, 0 <= truth i <= bounds i) ->
  is_evidence law (fun h => ratio_evidence cells (counts h) alternative bounds).
Proof.
  intros ge0 some above; unfold ratio_evidence; set (floor := _ / 2 ^ 92).
  assert (raised : forall i, 0 < alternative i + floor)
    by (intros i; specialize (ge0 i); unfold floor; lra).
  pose proof (sum_positive _ _ some raised) as positive;
    set (whole := sum cells (fun i => _ + floor)) in *.
  eapply evidence_from_cells; [|reflexivity].
  apply (Rle_trans _ (sum cells (fun i => (alternative i + floor) * / whole))).
  - apply sum_le; intros i _; specialize (above i);
      pose proof (Rdiv_lt_0_compat _ _ (raised i) positive).
    rewrite exp_ln by (apply Rdiv_lt_0_compat; lra).
    unfold Rdiv at 1; rewrite <- Rmult_assoc; apply Rle_div_l; unfold Rdiv in *; nra.
  - rewrite sum_scale_right; fold whole; rewrite Rinv_r; lra.
Qed.

End Cells.
