(* The inverse transform: both forms of the draw give an exponential wait. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum interval.
From mathcomp Require Import boolp classical_sets reals ereal sequences exp.
From mathcomp Require Import measure lebesgue_measure.
From Ssaref Require Import Lebesgue.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Waits.
Variable R : realType.

(* On the sample space D under the measure mu, the variable X is exponential with this rate. *)
Definition exponential d (T : measurableType d) (mu : set T -> \bar R) D (X : T -> R) rate :=
  forall s, 0 <= s -> has_measure mu [set w | D w /\ s < X w] (expR (- (rate * s))).

(* [LAW-1] [STEP-3] An Exp(1) draw on any space, divided by a, is exponential with rate a. *)
Theorem scaled_exponential d (T : measurableType d) (mu : set T -> \bar R) D E a :
  0 < a -> exponential mu D E 1 -> exponential mu D (fun w => E w / a) a.
Proof.
move=> a_gt0 unit_rate s s_ge0.
have := unit_rate (a * s) (mulr_ge0 (ltW a_gt0) s_ge0); rewrite mul1r.
by apply: same_event => w /=; rewrite ltr_pdivl_mulr // mulrC.
Qed.

(* [RAND-2] [RAND-3] -ln V is an Exp(1) draw, whether or not V can be 1. *)
Theorem minus_log_exponential (without_one : bool) :
  exponential length (fun v : R => 0 < v /\ v < 1 ?<= if ~~ without_one)
    (fun v => - ln v) 1.
Proof.
move=> s s_ge0; rewrite mul1r -[expR _]subr0.
apply: same_event (interval_measure false true (ltW (expR_gt0 _))) => v /=.
have tail : 0 < v -> (s < - ln v) = (v < expR (- s)).
  by move=> v_gt0; rewrite ltr_oppr -[LHS]ltr_expR lnK.
rewrite in_itv /=; split=> [/andP[v_gt0 small]|[[v_gt0 _]]]; last by rewrite tail ?v_gt0.
rewrite tail //; do 2!split=> //; apply/lteifS/(lt_le_trans small).
by rewrite -expR0 ler_expR oppr_le0.
Qed.

(* [LAW-1] [RAND-2] The inverse transform, written out. *)
Theorem inverse_transform (a s : R) : 0 < a -> 0 <= s ->
  has_measure length [set v : R | 0 < v < 1 /\ s < - ln v / a] (expR (- (a * s))).
Proof.
move=> a_gt0 /(scaled_exponential a_gt0 (minus_log_exponential true)).
by apply: same_event => v /=; rewrite (rwP andP).
Qed.

End Waits.
