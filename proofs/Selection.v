(* The rule that picks a channel, over any ordered field and for any number of channels.

   Every other file uses this one definition: on the reals for the laws, and on the rationals
   for execution. Channels count from 0 here and from 1 in the specification. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Rule.
Variable R : realFieldType.
Implicit Types (a : seq R) (u : R).

(* A fold, because the library's \sum is sealed and does not compute. *)
Definition total_rate a : R := foldr +%R 0 a.

Definition nonnegative a : bool := all (fun rate => 0 <= rate) a.

(* The share of the total that the first j channels hold. *)
Definition boundary a (j : nat) : R := total_rate (take j a) / total_rate a.

(* A search that finds nothing gives [size a], which is no channel. *)
Definition select a u : nat :=
  let channels := iota 0 (size a) in
  if u < 1 then find (fun j => u < boundary a j.+1) channels
  else last (size a) [seq j <- channels | 0 < a`_j].

Lemma total_rateE a : total_rate a = \sum_(j < size a) a`_j.
Proof. by rewrite /total_rate foldrE (big_nth 0) big_mkord. Qed.

Lemma rate_ge0 a j : nonnegative a -> 0 <= a`_j.
Proof.
by move=> /(all_nthP 0) ge0; case: (ltnP j (size a)) => [/ge0|/(nth_default 0) ->].
Qed.

Lemma total_rate_ge0 a : nonnegative a -> 0 <= total_rate a.
Proof. by move=> ge0; rewrite total_rateE sumr_ge0 // => j _; exact: rate_ge0. Qed.

Lemma total_rate_eq0 a : nonnegative a -> total_rate a = 0 <-> forall j, a`_j = 0.
Proof.
move=> ge0; rewrite total_rateE; split=> [sum0 j|zero]; last exact: big1.
case: (ltnP j (size a)) => [lt|/(nth_default 0) //].
by apply: (psumr_eq0P _ sum0 (i := Ordinal lt)) => // k _; exact: rate_ge0.
Qed.

Lemma positive_is_channel a j : 0 < a`_j -> (j < size a)%N.
Proof. by case: ltnP => // /(nth_default 0) ->; rewrite ltxx. Qed.

Lemma boundary0 a : boundary a 0 = 0.
Proof. by rewrite /boundary take0 mul0r. Qed.

Lemma boundaryS a j : boundary a j.+1 = boundary a j + a`_j / total_rate a.
Proof.
rewrite /boundary -mulrDl; congr (_ / _).
elim: a j => [|rate a IH] [|j] /=; rewrite ?take0 ?addr0 ?add0r //.
by rewrite -addrA -IH.
Qed.

Lemma boundary_gap a j : boundary a j.+1 - boundary a j = a`_j / total_rate a.
Proof. by rewrite boundaryS addrC addKr. Qed.

End Rule.

Section Picks.
Variables (R : realFieldType) (a : seq R).
Hypotheses (rates_ge0 : nonnegative a) (total_gt0 : 0 < total_rate a).

Lemma boundary_mono i j : (i <= j)%N -> boundary a i <= boundary a j.
Proof.
apply: (homo_leq (r := <=%R)) => [//|y x z|k]; first exact: le_trans.
by rewrite boundaryS ler_addl divr_ge0 ?rate_ge0 ?ltW.
Qed.

Lemma boundary_end j : (size a <= j)%N -> boundary a j = 1.
Proof. by move=> past; rewrite /boundary take_oversize // divff // gt_eqF. Qed.

Lemma boundary_ge0 j : 0 <= boundary a j.
Proof. by rewrite -(boundary0 a) boundary_mono. Qed.

Lemma boundary_le1 j : boundary a j <= 1.
Proof. by rewrite -(@boundary_end (j + size a)) ?boundary_mono ?leq_addl ?leq_addr. Qed.

Lemma select_between u :
  0 <= u < 1 -> boundary a (select a u) <= u < boundary a (select a u).+1.
Proof.
case/andP=> ge0 lt1; rewrite /select lt1.
set above := fun j => _; set j := find _ _.
have le_size : (j <= size a)%N by rewrite -[X in (_ <= X)%N](size_iota 0) find_size.
apply/andP; split.
- case found: j le_size => [|i] lt; first by rewrite boundary0.
  have /(before_find 0%N) : (i < j)%N by rewrite found.
  by rewrite nth_iota // leNgt => /negbT.
- case: (ltnP j (size a)) => [lt|ge]; last by rewrite boundary_end // ltnW.
  have /(nth_find 0%N) : has above (iota 0 (size a)) by rewrite has_find size_iota.
  by rewrite nth_iota.
Qed.

(* [STEP-4] [PICK-1] Below 1, channel j is picked exactly on its half-open interval. *)
Theorem select_interval u j :
  0 <= u < 1 -> select a u = j <-> boundary a j <= u < boundary a j.+1.
Proof.
move=> /select_between between; split=> [<- //|/andP[low high]].
case/andP: between => low' high'; case: (ltngtP (select a u) j) => // /boundary_mono le.
- by have := lt_le_trans high' (le_trans le low); rewrite ltxx.
- by have := lt_le_trans high (le_trans le low'); rewrite ltxx.
Qed.

(* [PICK-3] U = 1 picks a positive rate, and no later rate is positive. *)
Theorem select_at_one :
  0 < a`_(select a 1) /\ forall j, 0 < a`_j -> (j <= select a 1)%N.
Proof.
rewrite /select ltxx; set live := filter _ _.
have liveP j : (j \in live) = (0 < a`_j).
  by rewrite mem_filter mem_iota /=; apply/andb_idr/positive_is_channel.
have : sorted leq live by apply/sorted_filter/iota_sorted/leq_trans.
case/lastP: live liveP => [|front final] liveP.
  suff /eqP : total_rate a = 0 by rewrite gt_eqF.
  by apply/total_rate_eq0 => // j; apply/eqP; rewrite eq_le rate_ge0 // leNgt -liveP.
rewrite last_rcons (sorted_pairwise leq_trans) pairwise_rcons => /andP[/allP below _].
split=> [|j]; rewrite -liveP mem_rcons inE ?eqxx //.
by case/orP=> [/eqP ->|/below].
Qed.

(* [PICK-2] No U picks a zero rate. *)
Theorem select_positive u : 0 <= u <= 1 -> 0 < a`_(select a u).
Proof.
case/andP=> ge0; rewrite le_eqVlt => /orP[/eqP ->|lt1]; first by case: select_at_one.
have /select_between/andP[low high] : 0 <= u < 1 by rewrite ge0.
by have := le_lt_trans low high; rewrite boundaryS ltr_addl pmulr_lgt0 // invr_gt0.
Qed.

(* [STEP-4] The rule gives a channel for every U in the closed unit interval. *)
Theorem select_defined u : 0 <= u <= 1 -> (select a u < size a)%N.
Proof. by move/select_positive/positive_is_channel. Qed.

End Picks.
