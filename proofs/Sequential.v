(* The random-sequential method has the direct method's jump probabilities and mean holding time. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum interval.
From mathcomp Require Import boolp classical_sets reals ereal topology normedtype sequences.
From mathcomp Require Import measure lebesgue_measure.
From Ssaref Require Import Selection Trial Lebesgue Channels Geometric.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory numFieldNormedType.Exports.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Sequential.
Variables (R : realType) (constants ways : seq R) (dt : R).
Let a := mass_action_rates constants ways.
Hypotheses (constants_ge0 : nonnegative constants) (ways_ge0 : nonnegative ways).
Hypotheses (dt_gt0 : 0 < dt) (dt_small : forall j, constants`_j * dt <= 1).
Hypothesis total_gt0 : 0 < total_rate a.

Let h := trial_length ways dt.

(* The points of the unit square at which a trial has this outcome, and their area. *)
Definition trials (outcome : option nat) := [set pair : R * R | let: (u1, u2) := pair in
  [/\ 0 <= u1 <= 1, 0 <= u2 <= 1 & trial constants ways dt u1 u2 = outcome]].
Definition chance outcome : R := fine (area (trials outcome)).

Lemma rateE j : a`_j = constants`_j * ways`_j.
Proof.
case: (ltnP j (size ways)) => [lt|ge]; first exact: nth_mkseq.
by rewrite (nth_default 0 ge) mulr0 nth_default // size_mkseq.
Qed.

Lemma ways_gt0 : 0 < total_rate ways.
Proof.
rewrite lt_def total_rate_ge0 // andbT.
apply: contraTneq total_gt0 => /(total_rate_eq0 ways_ge0) none.
by rewrite total_rateE big1 ?ltxx // => j _; rewrite rateE none mulr0.
Qed.

Lemma accepted_share j : ways`_j / total_rate ways * (constants`_j * dt) = a`_j * h.
Proof. by rewrite rateE mulrACA (mulrC ways`_j) (mulrC _ dt). Qed.

Lemma acceptance_ge0 j : 0 <= constants`_j * dt.
Proof. by rewrite mulr_ge0 ?rate_ge0 // ltW. Qed.

(* [SEQ-3] [SEQ-4] A trial fires channel j with probability a_j times its length. *)
Theorem accepted_law j : has_measure area (trials (Some j)) (a`_j * h).
Proof.
have := rectangle (channel_law ways_ge0 ways_gt0 j) (interval_measure true true (acceptance_ge0 j)).
rewrite subr0 accepted_share; apply: same_event => -[u1 u2]; rewrite /trials /trial /= in_itv /=.
split=> [[[/= unit ->] /andP[-> lt]]|[unit /andP[-> _]]].
  by rewrite lt (le_trans (ltW lt)).
by case: ifP => // lt [<-].
Qed.

(* [SEQ-4] Otherwise it is rejected. *)
Theorem rejected_law : has_measure area (trials None) (1 - total_rate a * h).
Proof.
have part j :=
  rectangle (channel_law ways_ge0 ways_gt0 j) (interval_measure true false (dt_small j)).
have := disjoint_union (size ways) _ part.
under eq_bigr do rewrite mulrBr mulr1 accepted_share.
rewrite sumrB -!mulr_suml -total_rateE divff ?gt_eqF ?ways_gt0 //.
rewrite (total_rateE a) size_mkseq => union.
apply: same_event (union _) => [[u1 u2]|i j w [[_ <-] _] [[_ <-] _] //].
rewrite /trials /trial /=; split=> [[j _ [[/= unit ->]]]|[unit /andP[_ le1]]].
  rewrite in_itv /= => /andP[ge le1]; split=> //; last by rewrite ltNge ge.
  by rewrite le1 (le_trans (acceptance_ge0 j)).
case: ifPn => //; rewrite -leNgt => ge _.
by exists (select ways u1); [exact/select_defined/unit/ways_gt0|rewrite in_itv /= ge].
Qed.

Lemma chance_accepted j : chance (Some j) = a`_j * h.
Proof. by rewrite /chance; case: (accepted_law j) => _ ->. Qed.

Lemma chance_rejected : chance None = 1 - total_rate a * h.
Proof. by rewrite /chance; case: rejected_law => _ ->. Qed.

Lemma length_gt0 : 0 < h.
Proof. exact/divr_gt0/ways_gt0. Qed.

Lemma firing_le1 : total_rate a * h <= 1.
Proof. by rewrite -subr_ge0 -chance_rejected fine_ge0. Qed.

(* The probability of n rejected trials and then channel j. A rejection changes no count, and
   trials are independent, so it is a product. *)
Definition leaves_after (n j : nat) : R := chance None ^+ n * chance (Some j).

(* [SEQ-7] *)
Theorem jump_probability j : series (fun n => leaves_after n j) --> a`_j / total_rate a.
Proof.
rewrite /leaves_after chance_rejected chance_accepted.
have -> : a`_j / total_rate a = a`_j * h / (total_rate a * h).
  by rewrite -mulf_div divff ?mulr1 // gt_eqF // length_gt0.
exact: geometric_total (mulr_gt0 total_gt0 length_gt0) firing_le1 _.
Qed.

(* [SEQ-5] [SEQ-7] After n rejections the state has been held for n + 1 trials. *)
Theorem mean_holding_time :
  series (fun n => n.+1%:R * h * \sum_(j < size ways) leaves_after n j) --> (total_rate a)^-1.
Proof.
set p := total_rate a * h.
have -> : (total_rate a)^-1 = p^-1 * h by rewrite invfM mulfVK // gt_eqF // length_gt0.
rewrite (_ : series _ = fun m => series (fun n => n.+1%:R * ((1 - p) ^+ n * p)) m * h).
  by apply: cvgMl; exact: geometric_mean (mulr_gt0 total_gt0 length_gt0) firing_le1.
apply/funext => m; rewrite /series /= mulr_suml; apply: eq_bigr => n _.
rewrite mulrAC -mulr_sumr chance_rejected; congr (_ * (_ * _) * _).
by under eq_bigr do rewrite chance_accepted; rewrite -mulr_suml /p total_rateE size_mkseq.
Qed.

End Sequential.
