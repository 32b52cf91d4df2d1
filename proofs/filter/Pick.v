(* A channel that the kernel picks is the one that real arithmetic picks, for any number of them. *)
From Coq Require Import Bool Reals ZArith List Lia Lra Psatz.
From Flocq Require Import Raux.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Sums Rates Margins Threshold.
Local Open Scope R_scope.

Definition true_sum (rates : list rate) (count : nat) := sum_of true_rate (firstn count rates).

(* The rule of STEP-4, with channels counted from 0. *)
Definition picks (rates : list rate) (draw : R) (channel : nat) : Prop :=
  true_sum rates channel <= draw * sum_of true_rate rates < true_sum rates (S channel).

Lemma true_sum_rises rates i j :
  Forall is_narrow rates -> (i <= j)%nat -> true_sum rates i <= true_sum rates j.
Proof.
intros narrow order; unfold true_sum.
rewrite (sum_of_parts _ i (firstn j rates)), firstn_firstn, Nat.min_l by easy.
rewrite <- (firstn_skipn j rates), <- (firstn_skipn i (firstn j rates)), !Forall_app in narrow.
destruct narrow as [[_ ?%sums_of_narrow] _]; lra.
Qed.

Lemma counted (count : double) n (counts : bool) :
  finite count -> value count = INR n -> (Z.of_nat n <= 2 ^ 40)%Z ->
  let next := if counts then (count + double_of 1 0)%double else count in
  finite next /\ value next = INR (if counts then S n else n).
Proof.
intros fits is_n few; destruct counts; [|easy]; evaluate (double_of 1 0).
assert (sum : count + double_of 1 0 = IZR (Z.of_nat (S n))) by (rewrite <- INR_IZR_INZ, S_INR; lra).
destruct (plus_result count (double_of 1 0)) as [? next]; auto.
- rewrite sum, <- abs_IZR; apply Rle_trans with 9999999999999; [apply IZR_le; lia | lra].
- split; [easy|]; now rewrite next, sum, rounded_whole, INR_IZR_INZ by lia.
Qed.

Section Pick.
Variables (plan : KernelPlan) (roundings : Z) (rates : list rate).
Variables (total width draw low high : double).
Hypotheses (planned : error plan = relative_error roundings).
Hypotheses (added : added_up roundings rates total width).
Hypotheses (usual : in_range total = true) (f_draw : finite draw) (inside : 0 <= draw < 1).
Hypothesis ends : threshold plan draw total width = (low, high).

(* The kernel's sum of the first [count] rates. Each such sum may be bracketed in its own way. *)
Definition is_partial_sum (count : nat) (x : double) :=
  summed roundings x (sum_of top (firstn count rates)).

Let target := draw * sum_of true_rate rates.

Lemma partial_sum_decides count x : is_partial_sum count x ->
  ((x <? low)%double = true -> true_sum rates count < target) /\
  ((high <? x)%double = true \/ (x <=? high)%double = false -> target < true_sum rates count).
Proof.
intros sum; destruct (partial_sum_error _ _ _ _ added usual count x sum) as [fits close].
assert (enough : covers plan (gamma_of roundings)).
{ apply relative_error_covers; [|easy]; destruct added as (_ & _ & few & _).
  split; [now apply summed_error in sum | easy]. }
generalize (threshold_decides _ _ _ _ _ _ _ _ enough f_draw ltac:(lra)
  (total_error _ _ _ _ added usual) fits close).
now rewrite ends.
Qed.

(* [ENS-2] [STEP-4] *)
Theorem search_is_exact channel before after :
  is_partial_sum channel before -> is_partial_sum (S channel) after ->
  is_picked before after low high = true -> picks rates draw channel.
Proof.
intros [below _]%partial_sum_decides [_ above]%partial_sum_decides [? ?]%andb_prop.
split; [left|]; auto.
Qed.

(* [ENS-2] [STEP-4] *)
Theorem scan_is_exact memory found :
  group_sums plan = (sums plan + 1 + Z.of_nat (length rates))%Z ->
  (forall j, (j < length rates)%nat ->
     is_partial_sum (S j) (memory (sums plan + 1 + Z.of_nat j)%Z)) ->
  scan plan memory low high = (found, false) ->
  exists channel, value found = INR channel /\ picks rates draw channel.
Proof.
intros rows partial; unfold scan, for_each, range, lanes_of, everywhere.
rewrite rows, Z.add_simpl_l, Nat2Z.id.
assert (0 <= target < true_sum rates (length rates)) as [positive not_last].
{ destruct (total_error _ _ _ _ added usual) as (_ & _ & ? & ? & ?%Rabs_le_inv).
  pose proof (roundings_are_few _ _ _ _ added); unfold target, true_sum, gamma_of in *.
  rewrite firstn_all; assert (0 < sum_of true_rate rates) by nra. nra. }
destruct added as (narrow & few & _).
match goal with |- context [fold_left ?turn (map ?row _) ?start] =>
  set (after := fun k => fold_left turn (map row (seq 0 k)) start);
    change (fold_left turn _ start) with (after (length rates)) end.
(* After k rows, equal counts mean that the pick is found or is still to come. *)
assert (invariant : forall k, (k <= length rates)%nat -> exists b n, (b <= n <= k)%nat /\
    (finite (fst (after k)) /\ value (fst (after k)) = INR b) /\
    (finite (snd (after k)) /\ value (snd (after k)) = INR n) /\
    (b = n -> true_sum rates b <= target /\ (b = k \/ target < true_sum rates (S b)))).
{ induction k as [|k IH]; intros within.
  { evaluate (double_of 0 0); exists O, O; repeat split; auto;
      cbn [after seq map fold_left fst snd INR]; lra. }
  destruct IH as (b & n & order & [fb is_b] & [fn is_n] & so_far); [lia|].
  unfold after in *; rewrite seq_S, map_app, fold_left_app;
    destruct (fold_left _ (map _ (seq 0 k))) as [below not_above].
  cbn [map fold_left fst snd Nat.add] in *; unfold load.
  destruct (partial_sum_decides _ _ (partial k within)) as [is_below is_above].
  set (x := memory _) in *.
  exists (if (x <? low)%double then S b else b), (if (x <=? high)%double then S n else n).
  pose proof (counted below b (x <? low)%double fb is_b ltac:(lia)) as first.
  pose proof (counted not_above n (x <=? high)%double fn is_n ltac:(lia)) as second.
  pose proof (true_sum_rises rates (S b) (S k) narrow ltac:(lia)) as rises.
  split; [|split; [exact first | split; [exact second|]]];
    clear - order so_far is_below is_above rises;
    destruct (x <? low)%double, (x <=? high)%double; try lia;
    try specialize (is_below eq_refl); try specialize (is_above (or_intror eq_refl));
      try (exfalso; lra);
    intros equal; destruct so_far as [? [-> | ?]]; try lia; (split; [lra | auto; lra]). }
destruct (invariant _ (le_n _)) as (b & n & order & [fb is_b] & [fn is_n] & outcome).
destruct (after _) as [below not_above]; cbn [fst snd] in *; intros [<- certain]%pair_equal_spec.
rewrite <- not_true_iff_false, below_value, is_b, is_n in certain by easy.
exists b; split; [easy|]; destruct outcome as [? [-> | ?]]; [| lra | now split].
apply Rnot_lt_le, INR_le in certain; lia.
Qed.

End Pick.
