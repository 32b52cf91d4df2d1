(* Evidence from centred scores within 1 of 0, by Bennett's inequality. *)
From Ssaref Require Export alarms.Evidence.

(* The shipped code gives the mixture the size of the sum. This is why its sign may be dropped. *)
Lemma mixture_is_symmetric exponent : mixture (fun theta => exponent (- theta)) = mixture exponent.
Proof.
  apply exp_inv; rewrite !exp_mixture; f_equal.
  pose (half := firstn (Nat.div2 (length thetas)) thetas).
  change thetas with (half ++ map Ropp half); clearbody half.
  rewrite !sum_app, !sum_map, Rplus_comm; f_equal; apply sum_ext; intros;
    now rewrite Ropp_involutive.
Qed.

Section Rivals.
Context {X : Type} (law : list X -> distribution X).
Variables (score : list X -> X -> R) (variance : list X -> R).

Definition are_centred_scores := forall h,
  (forall x, -1 <= score h x <= 1) /\ law h (score h) 0 /\
  law h (fun x => score h x * score h x) (variance h).

(* [KIT-4] *)
Theorem rivals_give_evidence : are_centred_scores ->
  is_evidence law (fun h => rival_evidence (running score h) (running (fun h _ => variance h) h)).
Proof.
  intros centred; unfold rival_evidence; set (least := _ / 2 ^ 1049); clearbody least.
  set (cumulant theta := exp (Rabs theta) - 1 - Rabs theta).
  set (exponent h theta :=
    theta * running score h - Rmax (running (fun h _ => variance h) h) least * cumulant theta).
  replace (fun h => mixture _) with (fun h => mixture (exponent h)).
  2: { apply functional_extensionality; intros h; destruct (Rle_dec 0 (running score h));
         [rewrite Rabs_pos_eq by lra|rewrite Rabs_left, <- mixture_is_symmetric by lra];
         f_equal; apply functional_extensionality; intros; unfold exponent, cumulant;
           rewrite ?Rabs_Ropp; ring. }
  apply mixture_is_evidence; intros theta.
  apply (evidence_from_terms law (fun h x => theta * score h x - variance h * cumulant theta));
    intros h.
  - destruct (centred h) as [range [mean spread]]; set (k := variance h * cumulant theta).
    pose proof (mean_linear _ (cumulant theta) _ _ _ _ spread (mean_affine _ theta 1 _ _ mean))
      as bound.
    pose proof (exp_pos (- k)).
    apply (weaker_mean _ _ _ _ _ _ (exact_mean _ _ _ _ (mean_affine _ (exp (- k)) 0 _ _ bound))).
    + intros x; pose proof (bennett_bound theta _ (range x)); unfold Rminus at 1; rewrite exp_plus.
      unfold cumulant; nra.
    + pose proof (exp_above_tangent k); pose proof (exp_inverse k); unfold k in *; nra.
  - rewrite (running_linear theta score _ (fun h _ => variance h)); unfold exponent.
    pose proof (Rmax_l (running (fun h _ => variance h) h) least).
    pose proof (exp_above_tangent (Rabs theta)); unfold cumulant; nra.
Qed.

End Rivals.
