(* The law of the channel that a uniform picks. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum interval.
From mathcomp Require Import boolp classical_sets reals ereal measure lebesgue_measure.
From Ssaref Require Import Selection Lebesgue.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Channels.
Variables (R : realType) (a : seq R).
Hypotheses (rates_ge0 : nonnegative a) (total_gt0 : 0 < total_rate a).

Definition picks (j : nat) : set (line R) := [set u : R | 0 <= u <= 1 /\ select a u = j].

(* The channel that U = 1 picks has the last interval that is not empty. *)
Lemma last_boundary : boundary a (select a 1).+1 = 1.
Proof.
have [_ final] := select_at_one rates_ge0 total_gt0; set c := boundary _ _.
apply/eqP; rewrite eq_le boundary_le1 //= leNgt; apply/negP => lt1.
have ge0 : 0 <= c by exact: boundary_ge0.
have /(select_between total_gt0)/andP[_] : 0 <= c < 1 by rewrite ge0.
by rewrite ltNge boundary_mono // ltnS final // select_positive // ge0 ltW.
Qed.

(* So each channel has one interval, closed on the right for that channel alone. *)
Lemma picks_interval j u :
  u \in Interval (BLeft (boundary a j)) (BSide (select a 1 != j) (boundary a j.+1)) <-> picks j u.
Proof.
have low := boundary_ge0 rates_ge0 total_gt0 j.
have high := boundary_le1 rates_ge0 total_gt0.
rewrite in_itv /picks /= negbK; split=> [/andP[above below]|[/andP[ge0 le1] picked]].
- have ge0 := le_trans low above; have le1 := le_trans (lteifW below) (high _).
  split; first by rewrite ge0.
  move: le1 below; rewrite le_eqVlt => /orP[/eqP ->|lt1 below].
    by case: eqP => //= _; rewrite ltNge high.
  apply/select_interval; rewrite ?ge0 ?above //=.
  by case: eqP below => // <-; rewrite last_boundary.
- move: le1 picked; rewrite le_eqVlt => /orP[/eqP -> <-|lt1 <-].
    by rewrite eqxx last_boundary high /=.
  have /(select_between total_gt0)/andP[-> /lteifS -> //] : 0 <= (u : R) < 1 by rewrite ge0.
Qed.

(* [LAW-2] Among the U in the closed unit interval, channel j has measure a_j / total. *)
Theorem channel_law j : has_measure length (picks j) (a`_j / total_rate a).
Proof.
rewrite -boundary_gap; apply: same_event (picks_interval j) _.
exact/interval_measure/boundary_mono.
Qed.

End Channels.
