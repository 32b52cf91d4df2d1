(* The rule that Pick.v proves of the kernel is the procedure's own [select]. *)
From Coq Require Import Reals.
From mathcomp Require Import all_ssreflect ssralg ssrnum Rstruct.
From Ssaref Require Import Selection.
From Ssaref.filter Require Rates Pick.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* [ENS-2] [PICK-1] *)
Theorem pick_is_select rates (draw : R) channel : let a := map Rates.true_rate rates in
  nonnegative a -> 0 < total_rate a -> 0 <= draw < 1 ->
  Pick.picks rates draw channel -> select a draw = channel.
Proof.
move=> a not_negative positive inside [/RleP low /RltP high]; apply/select_interval => //.
have whole some : total_rate (map Rates.true_rate some) = Rates.sum_of Rates.true_rate some.
  by elim: some => //= rate some ->.
have front count : take count rates = List.firstn count rates.
  by elim: (rates) count => [|rate some IH] [|count] //=; rewrite IH.
by rewrite /boundary ler_pdivr_mulr // ltr_pdivl_mulr // /a -!map_take !whole !front; apply/andP.
Qed.

(* The hypotheses can be met. *)
Example one_channel : select [:: R1] R0 = O.
Proof.
apply: (@pick_is_select [:: Rates.Rate R1 R1 R1]); rewrite /= ?addr0 ?lexx ?ler01 ?ltr01 //.
by rewrite /Pick.picks /Pick.true_sum /= Rmult_0_l Rplus_0_r; split; [right | exact: Rlt_0_1].
Qed.
