(* The total and the mean of the geometric distribution, as limits of partial sums. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From mathcomp Require Import boolp classical_sets reals topology normedtype sequences.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory numFieldNormedType.Exports.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Geometric.
Variables (R : realType) (p : R).
Hypotheses (p_gt0 : 0 < p) (p_le1 : p <= 1).

Let q := 1 - p.
Let q_ge0 : 0 <= q. Proof. by rewrite subr_ge0. Qed.

Lemma geometric_total c : series (fun n => q ^+ n * c) --> c / p.
Proof.
rewrite (_ : (fun n => _) = geometric c q); last by apply/funext => n; rewrite mulrC.
rewrite -[p](subKr 1); apply: cvg_geometric_series.
by rewrite ger0_norm // ltr_subl_addr ltr_addl.
Qed.

Let term n : R := n.+1%:R * (q ^+ n * p).

Let partial_mean n : series term n = series (fun k => q ^+ k * 1) n - n%:R * q ^+ n.
Proof.
elim: n => [|n IH]; first by rewrite /series /= !big_geq // mul0r subr0.
rewrite !seriesSr IH -!addrA; congr (_ + _).
rewrite /term -[p](subKr 1) -/q mulrBr -exprSr mulrBr mulr1 addrA; congr (_ - _).
by rewrite mulrSr mulrDl mul1r addKr.
Qed.

Lemma geometric_mean : series term --> p^-1.
Proof.
have qn_ge0 n : 0 <= q ^+ n by exact: exprn_ge0.
(* The partial sums rise and are bounded, so the terms vanish, and so does n q^n. *)
have converges : cvg (series term).
  have term_ge0 n : 0 <= term n by rewrite pmulr_rge0 ?ltr0n // pmulr_lge0.
  apply: nondecreasing_is_cvg; first by apply/nondecreasing_seqP => n; rewrite seriesSr ler_addl.
  have /cvgP/cvg_has_ub[bound above] := @geometric_total 1.
  exists bound => _ [n _ <-]; apply: le_trans (above _ (imageT _ n)).
  by apply: le_trans (ler_norm _); rewrite partial_mean ger_addl oppr_le0 mulr_ge0 ?ler0n.
have vanishes : (fun n => n%:R * q ^+ n) --> (0 : R).
  apply: (squeeze_cvgr (f := fun=> 0) (h := fun n => term n / p)); last 2 first.
  - exact: cvg_cst.
  - by rewrite -(mul0r p^-1); apply: cvgMl; exact: cvg_series_cvg_0.
  apply: nearW => n.
  by rewrite mulr_ge0 ?ler0n //= /term mulrA mulfK ?gt_eqF // ler_wpmul2r // ler_nat.
rewrite (funext partial_mean) -[p^-1]subr0 -[p^-1]mul1r.
exact: cvgB (@geometric_total 1) vanishes.
Qed.

End Geometric.
