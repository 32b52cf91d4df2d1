(* The procedure of Procedure.v on Coq's real numbers, and the chain of a model. The facts here are
   restated in the standard library's notation, which the analysis uses. *)
From Ssaref Require Import law.Chain.
From mathcomp Require Import all_ssreflect ssralg ssrnum Rstruct.
From Ssaref Require Import Selection Procedure Paths.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope R_scope.
Delimit Scope ring_scope with ring.

Notation reals := R_realFieldType.

Section RealProcedure.
Context {State : Type} (m : model reals State).

(* A path ends at an illegal state, so the chain stays there. *)
Definition legal_rate x j : R := if legal m x then nth 0 (rates m x) j else 0.

Lemma legal_rate_nonnegative x j : 0 <= legal_rate x j.
Proof.
rewrite /legal_rate; case: legalP => [[ge0 _]|_]; last exact: Rle_refl.
exact/RleP/(rate_ge0 j ge0).
Qed.

Definition chain_of : chain State :=
  {| channels x := below (size (rates m x)); rate := legal_rate; target := jump m;
     rate_nonnegative := legal_rate_nonnegative |}.

Lemma total_of_legal x : legal m x -> Chain.total chain_of x = total_rate (rates m x).
Proof.
rewrite /Chain.total /= /legal_rate => ->.
by elim: (rates m x) => // a rest IH; rewrite [size _]/= sum_first /= -IH.
Qed.

Lemma live_state x : 0 < Chain.total chain_of x ->
  [/\ legal m x, nonnegative (rates m x) & (0 < total_rate (rates m x))%ring].
Proof.
case lawful: (legal m x); last first.
  by rewrite /Chain.total sum_zero /= /legal_rate ?lawful // => /Rlt_irrefl.
by rewrite total_of_legal // => /RltP; case/legalP: lawful.
Qed.

Lemma step_at_rest horizon budget n t x pair : Chain.total chain_of x = 0 ->
  exists reason, step m horizon budget n t x pair = Stop reason.
Proof.
rewrite /step; case lawful: (legal m x); last by eexists.
by rewrite total_of_legal // => ->; rewrite /= eqxx; eexists.
Qed.

Lemma step_in_motion horizon budget n (t : R) x (e u : R) :
  0 < Chain.total chain_of x -> budget <> Some n ->
  let arrival := t + e / Chain.total chain_of x in
  let j := select (rates m x) u in
  step m horizon budget n t x (Some (e, u))
  = if Rle_dec horizon arrival then Stop Horizon else Fire (@Event reals _ arrival j (jump m x j)).
Proof.
move=> /live_state[lawful _ /lt0r_neq0 live] /eqP/negbTE unspent.
by rewrite /step lawful unspent (negbTE live) /= total_of_legal // RdivE.
Qed.

(* Over a uniform U, channel j has the weight a_j / total. *)
Lemma mean_over_channels x (g : nat -> R) : 0 < Chain.total chain_of x ->
  is_RInt (fun u : R => g (select (rates m x) u)) 0 1
    (Sums.sum (channels chain_of x) (fun j => rate chain_of x j * g j) / Chain.total chain_of x).
Proof.
move=> /live_state[lawful ge0 live]; rewrite total_of_legal //= /legal_rate lawful.
set a := rates m x in ge0 live *; have /RltP positive := live.
rewrite -[1](boundary_end live (leqnn _)); elim: (size a) => [|j IH].
  by rewrite boundary0 /= /Rdiv Rmult_0_l; exact: is_RInt_point.
have /RleP ordered := boundary_mono ge0 live (leqnSn j).
have /RleP low := boundary_ge0 ge0 live j; have /RleP high := boundary_le1 ge0 live j.+1.
rewrite sum_last Rdiv_plus_distr; apply: joined_integrals IH _.
have -> : nth 0 a j * g j / total_rate a = (boundary a j.+1 - boundary a j) * g j.
  by rewrite RminusE boundary_gap -RdivE ?lt0r_neq0 // /Rdiv Rmult_assoc
    (Rmult_comm (g j)) -Rmult_assoc.
apply: flat_integral => // u [/Rlt_le above under]; congr g.
apply/(select_interval ge0 live); apply/andP; split;
  [apply/RleP|apply/RltP|apply/RleP|apply/RltP] => //.
- exact: Rle_trans low above.
- exact: Rlt_le_trans under high.
Qed.

End RealProcedure.
