(* The joint law of the wait and the channel of one step. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From mathcomp Require Import boolp classical_sets reals ereal sequences exp.
From mathcomp Require Import measure lebesgue_measure.
From Ssaref Require Import Selection Procedure Lebesgue Waits Channels.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section JointLaw.
Variables (R : realType) (a : seq R) (s : R) (j : nat).
Hypotheses (rates_ge0 : nonnegative a) (total_gt0 : 0 < total_rate a) (s_ge0 : 0 <= s).

Let probability := expR (- (total_rate a * s)) * (a`_j / total_rate a).

(* [LAW-3] For an Exp(1) draw E on any space, and an independent uniform U. *)
Theorem joint_law d (T : measurableType d) (mu : {measure set T -> \bar R}) D E :
  exponential mu D E 1 ->
  has_measure (with_uniform mu)
    [set pair | let: (w, u) := pair in
       [/\ D w, 0 <= (u : R) <= 1, s < wait a (E w) & select a u = j]]
    probability.
Proof.
move=> /(scaled_exponential total_gt0)/(_ s s_ge0) waits.
apply: same_event (rectangle waits (channel_law rates_ge0 total_gt0 j)) => -[w u].
by split=> [[[? ?] []]|[]].
Qed.

(* [LAW-3] [RAND-2] For a point (V, U) of the unit square, under Lebesgue measure. *)
Theorem joint_law_on_square :
  has_measure area
    [set pair : R * R | let: (v, u) := pair in
       [/\ 0 < v < 1, 0 <= u <= 1, s < wait a (- ln v) & select a u = j]]
    probability.
Proof.
apply: same_event (joint_law (minus_log_exponential true)) => -[v u] /=.
by split=> -[/andP].
Qed.

End JointLaw.
