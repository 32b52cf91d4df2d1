(* The margin of a pick is wide enough. *)
From Coq Require Import Bool Reals ZArith Lra Psatz.
From Flocq Require Import Raux.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Rates Margins.
Local Open Scope R_scope.

(* The threshold's ends are outside U * lambda by more than a partial sum's error. *)
Lemma threshold_decides plan gamma (draw total width partial : double) lambda exact :
  covers plan gamma -> finite draw -> 0 <= draw <= 1 -> estimates gamma total width lambda ->
  finite partial -> Rabs (partial - exact) <= gamma * total + 9 / 8 * width ->
  let (low, high) := threshold plan draw total width in
  ((partial <? low)%double = true -> exact < draw * lambda) /\
  ((high <? partial)%double = true \/ (partial <=? high)%double = false -> draw * lambda < exact).
Proof.
intros (fe & ? & ?) fd ? (ft & fw & ? & ? & total_close) fp ?%Rabs_le_inv.
assert (Rabs (draw * (total - lambda)) <= gamma * total + 9 / 8 * width) as ?%Rabs_le_inv.
{ rewrite Rabs_mult, (Rabs_pos_eq draw) by lra; pose proof (Rabs_pos (total - lambda)); nra. }
unfold threshold; negligible_beside 1; negligible_beside total.
match goal with |- context [fma total (draw - ?c * _)%double (?d * _)%double] =>
  set (twice := c); set (down := d) end.
match goal with |- context [fma total (draw + _)%double (?d * _)%double] => set (up := d) end.
evaluate twice; evaluate down; evaluate up.
destruct (positive_result _ _ (times_result twice _ ltac:(easy) fe)) as (fm & ? & ?);
  fill_in twice; [lra|].
set (margin := (twice * _)%double) in *.
assert (2 * gamma + 4 * u <= margin <= 0.01) by lra.
destruct (absolute_result _ _ 1.1 (minus_result _ _ fd fm)) as [f_less ?%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
destruct (absolute_result _ _ 1.1 (plus_result _ _ fd fm)) as [f_more ?%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
assert (total * -1 <= total * (draw - margin)%double <= total * (draw - 2 * gamma - u))
  by (split; apply Rmult_le_compat_l; lra).
assert (total * (draw + 2 * gamma + u) <= total * (draw + margin)%double <= total * 2)
  by (split; apply Rmult_le_compat_l; lra).
assert (- 8 * width <= down * width <= - 2.3 * width /\ 2.3 * width <= up * width <= 8 * width)
  as [? ?]
  by (repeat split; apply Rmult_le_compat_r; lra).
destruct (absolute_result _ _ (8 * width) (times_result down _ ltac:(easy) fw))
  as [f_down ?%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
destruct (absolute_result _ _ (8 * width) (times_result up _ ltac:(easy) fw))
  as [f_up ?%Rabs_le_inv];
  [apply Rabs_le; lra | lra |].
assert (0 <= gamma * total) by (apply Rmult_le_pos; lra).
destruct (fma_result _ _ _ ft f_less f_down) as [? low]; [apply Rabs_le; lra|].
destruct (fma_result _ _ _ ft f_more f_up) as [? high]; [apply Rabs_le; lra|].
rewrite <- not_true_iff_false, at_most_value, !below_value, low, high by easy.
rewrite <- (rounded_double partial).
split; [intros ?%rounded_below | intros [?%rounded_below | ?%Rnot_le_lt%rounded_below]]; lra.
Qed.
