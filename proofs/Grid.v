(* How far a uniform with finitely many values moves the law of the channel. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Ssaref Require Import Selection.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Grid.
Variables (R : realFieldType) (a : seq R).
Hypotheses (rates_ge0 : nonnegative a) (total_gt0 : 0 < total_rate a).

(* The share of the points (k + offset)/n, for 0 <= k < n, that pick channel j. *)
Definition grid_probability (n : nat) (offset : R) (j : nat) : R :=
  (count (fun k => select a ((k%:R + offset) / n%:R) == j) (iota 0 n))%:R / n%:R.

Section Counting.
Variable offset : R.
Hypotheses (offset_ge0 : 0 <= offset) (offset_lt1 : offset < 1).

Let below n (x : R) := count (fun k => k%:R + offset < x) (iota 0 n).

(* The count of points below x is the ceiling of x - offset. *)
Lemma below_ceiling n x : 0 <= x <= n%:R -> 0 <= (below n x)%:R + offset - x < 1.
Proof.
case/andP=> ge0 le; rewrite subr_ge0 ltr_subl_addl.
pose reach n := (below n x)%:R + offset.
suff [-> [->|-> //]] : reach n < x + 1 /\ (below n x = n \/ x <= reach n) by rewrite ler_paddr.
rewrite {}/reach.
elim: n {le} => [|n [upper lower]]; first by split; [rewrite add0r ltr_paddl|left].
have -> : below n.+1 x = (below n x + (n%:R + offset < x)%R)%N.
  by rewrite /below -addn1 iotaD count_cat /= addn0.
have few : (below n x <= n)%N by rewrite -[X in (_ <= X)%N](size_iota 0) count_size.
case: (ltP (n%:R + offset) x) => [lt|ge]; last first.
  by rewrite addn0; split=> //; right; case: lower => // ->.
have -> : below n x = n.
  by case: lower => // /(lt_le_trans lt); rewrite ltr_add2r ltr_nat ltnNge few.
by split; [rewrite natrD addrAC ltr_add2r|left; rewrite addn1].
Qed.

Lemma count_picks n j : (0 < n)%N ->
  (count (fun k => select a ((k%:R + offset) / n%:R) == j) (iota 0 n)
   + below n (boundary a j * n%:R) = below n (boundary a j.+1 * n%:R))%N.
Proof.
rewrite -(ltr0n R) => n_gt0; rewrite /below -!sum1_count !(big_mkcond (fun _ => _ _ _)) -big_split.
apply: eq_big_seq => k; rewrite mem_iota /= add0n -!(ltr_pdivr_mulr _ _ n_gt0) => lt.
set u := (k%:R + offset) / _.
have unit : 0 <= u < 1.
  rewrite /u ltr_pdivr_mulr // divr_ge0 ?addr_ge0 ?ler0n //= mul1r.
  by apply: (@lt_le_trans _ _ (k + 1)%:R); rewrite ?ler_nat ?addn1 // -addn1 natrD ltr_add2l.
have -> : (select a u == j) = (boundary a j <= u < boundary a j.+1).
  by apply/eqP/idP => /select_interval; apply.
case: (leP (boundary a j)) => /= [_|early]; first by rewrite addn0.
by rewrite (lt_le_trans early) ?boundary_mono.
Qed.

(* [LAW-5] Any n evenly spaced points, wherever in their cells they lie. *)
Theorem grid_error n j :
  (0 < n)%N -> `|grid_probability n offset j - a`_j / total_rate a| < n%:R^-1.
Proof.
move=> positive; have n_gt0 : 0 < n%:R :> R by rewrite ltr0n.
pose excess i := (below n (boundary a i * n%:R))%:R + offset - boundary a i * n%:R.
have small i : 0 <= excess i < 1.
  apply: below_ceiling; rewrite pmulr_lge0 // ger_pmull //.
  by rewrite boundary_ge0 // boundary_le1.
have -> : grid_probability n offset j - a`_j / total_rate a = (excess j.+1 - excess j) / n%:R.
  rewrite /excess -count_picks // natrD -(addrA _ _ offset) opprD addrACA addrK -opprD.
  by rewrite -mulrBl boundary_gap mulrBl mulfK // gt_eqF.
rewrite normrM normfV normr_nat gtr_pmull ?invr_gt0 // ltr_distl ltr_subl_addr.
by case/andP: (small j) (small j.+1) => ? ? /andP[? ?]; rewrite !ltr_paddl.
Qed.

End Counting.

(* [LAW-5] The grid k/2^b. *)
Theorem dyadic_grid_error b j : `|grid_probability (2 ^ b) 0 j - a`_j / total_rate a| < 2%:R ^- b.
Proof. by rewrite -natrX grid_error ?expn_gt0 ?ltr01. Qed.

(* [LAW-5] Its midpoints, which the seeded source uses. *)
Theorem dyadic_midpoint_error b j :
  `|grid_probability (2 ^ b) 2%:R^-1 j - a`_j / total_rate a| < 2%:R ^- b.
Proof. by rewrite -natrX grid_error ?expn_gt0 ?invr_ge0 ?invf_lt1 ?ltr1n ?ler0n ?ltr0n. Qed.

End Grid.
