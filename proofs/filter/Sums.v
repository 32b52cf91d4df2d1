(* The error of a sum of rates, for any number of terms, in any order and with any brackets. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core BinarySingleNaN Binary Bits.
From Ssaref.filter Require Import Doubles Rounding.
Local Open Scope R_scope.

(* In each of these relations, [n x exact] says that the kernel computes the double x where real
   arithmetic gives [exact], and that no term meets more than n roundings on the way. *)

(* A product of whole numbers, such as X(X - 1)Y. *)
Inductive factors : Z -> double -> R -> Prop :=
| Count x n : finite x -> value x = IZR n -> (Z.abs n <= 2 ^ 53)%Z -> factors 0 x (IZR n)
| Factors i j a b exact_a exact_b : factors i a exact_a -> factors j b exact_b -> (i + j < 16)%Z ->
    factors (i + j + 1) (a * b)%double (exact_a * exact_b).

Definition usable_top (top : double) := finite top /\ (value top = 0 \/ / 2 ^ 700 <= top).

(* What a constant is multiplied by: such a product, or the top or the width of an interval.
   Multiplying by 1 or subtracting 0 gives the [Same] value. *)
Inductive operand : Z -> double -> R -> Prop :=
| Counts n x exact : factors n x exact -> 0 <= exact -> operand n x exact
| Top top : usable_top top -> operand 0 top top
| Gap top low : usable_top top -> finite low -> 0 <= low <= top ->
    operand 1 (top - low)%double (top - low)
| Same n x y exact : operand n x exact -> finite y -> value y = value x -> operand n y exact.

Definition stores (c : double) (exact : R) :=
  finite c /\ value c = rounded exact /\ (exact = 0 \/ / 2 ^ 200 <= exact <= 2 ^ 200).

Inductive summed : Z -> double -> R -> Prop :=
| Nothing x : finite x -> value x = 0 -> summed 0 x 0
| Term n a exact_a c exact_c : operand n a exact_a -> stores c exact_c ->
    summed (n + 2) (a * c)%double (exact_a * exact_c)
| Added n x exact_x y exact_y : summed n x exact_x -> summed n y exact_y ->
    summed (n + 1) (x + y)%double (exact_x + exact_y)
| Fused n a exact_a c exact_c y exact_y : operand n a exact_a -> stores c exact_c ->
    forall m, summed m y exact_y -> (n < m)%Z ->
    summed (m + 1) (fma a c y) (exact_a * exact_c + exact_y)
| AtMost n m x exact : summed n x exact -> (n <= m)%Z -> summed m x exact.

(* The relative error of n roundings. *)
Definition drift (n : Z) : R := IZR n * u * (1 + IZR n * u).

Lemma few_roundings n : (0 <= n <= 2 ^ 40)%Z -> 0 <= IZR n * u <= / 8192.
Proof. intros [?%IZR_le ?%IZR_le]; simpl (2 ^ 40)%Z in *; lra. Qed.

Lemma drift_is_small n :
  (0 <= n <= 2 ^ 40)%Z -> 0 <= drift n <= 1.0002 * (IZR n * u) /\ drift n <= / 4096.
Proof. intros ?%few_roundings; unfold drift; nra. Qed.

Lemma drift_adds i j : (0 <= i /\ 0 <= j /\ i + j <= 2 ^ 40)%Z ->
  drift i + drift j + drift i * drift j <= drift (i + j).
Proof.
intros; generalize (few_roundings i ltac:(lia)) (few_roundings j ltac:(lia)).
unfold drift; rewrite plus_IZR, Rmult_plus_distr_r; generalize (IZR i * u) (IZR j * u);
  intros a b ? ?.
assert (a * b * ((1 + a) * (1 + b)) <= a * b * 2) by (apply Rmult_le_compat_l; nra). lra.
Qed.

Lemma near_more n m x exact :
  near (drift n) x exact -> (0 <= n <= m /\ m <= 2 ^ 40)%Z -> near (drift m) x exact.
Proof.
intros close order; eapply Rle_trans; [exact close | apply Rmult_le_compat_r; [apply Rabs_pos|]].
generalize (drift_adds n (m - n) ltac:(lia)) (drift_is_small n ltac:(lia))
  (drift_is_small (m - n) ltac:(lia)).
rewrite Zplus_minus; nra.
Qed.

Lemma near_times i j a b exact_a exact_b : near (drift i) a exact_a -> near (drift j) b exact_b ->
  (0 <= i /\ 0 <= j /\ i + j <= 2 ^ 40)%Z -> near (drift (i + j)) (a * b) (exact_a * exact_b).
Proof.
intros first second few; eapply Rle_trans;
  [apply (near_product _ _ _ _ _ _ first second), drift_is_small; lia|].
now apply Rmult_le_compat_r; [apply Rabs_pos | apply drift_adds].
Qed.

Lemma near_plus e x y exact_x exact_y :
  near e x exact_x -> near e y exact_y -> 0 <= exact_x -> 0 <= exact_y ->
  near e (x + y) (exact_x + exact_y).
Proof. intros first second ? ?; rewrite near_positive in * by lra; lra. Qed.

Lemma near_exactly x : near (drift 0) x x.
Proof. replace (drift 0) with 0 by (unfold drift; ring); apply near_itself. Qed.

Lemma one_more_rounding n r exact : near (drift n) r exact -> (0 <= n < 2 ^ 40)%Z ->
  exact = 0 \/ / 2 ^ 1000 <= Rabs exact -> near (drift (n + 1)) (rounded r) exact.
Proof.
intros close few normal; pose proof (drift_is_small n ltac:(lia));
  pose proof (drift_adds n 1 ltac:(lia)).
apply (near_chain u (drift n) _ _ r); [apply (near_rounded _ _ _ close); auto; lra | easy |].
unfold drift at 2 4 in H0; lra.
Qed.

Lemma at_most_twice n r exact bound : near (drift n) r exact -> (0 <= n <= 2 ^ 40)%Z ->
  Rabs exact <= bound -> Rabs r <= 2 * bound.
Proof. intros ?%near_size ?%drift_is_small ?; pose proof (Rabs_pos exact); nra. Qed.

Lemma factors_error n x exact : factors n x exact ->
  (0 <= n <= 16)%Z /\ finite x /\ near (drift n) x exact /\
  Rabs exact <= bpow radix2 (53 * (n + 1)) /\ exists whole, exact = IZR whole.
Proof.
induction 1 as [x n fx -> small | i j a b ? ? _ (? & fa & near_a & ? & p & ->) _
  (? & fb & near_b & ? & q & ->) few].
- repeat split; eauto using near_exactly; try lia. rewrite <- abs_IZR; now apply IZR_le.
- assert (size : Rabs (IZR p * IZR q) <= bpow radix2 (53 * (i + j + 1 + 1))).
  { replace (53 * _)%Z with (53 * (i + 1) + 53 * (j + 1))%Z by ring; rewrite bpow_plus, Rabs_mult.
    apply Rmult_le_compat; auto using Rabs_pos. }
  pose proof (near_times _ _ _ _ _ _ near_a near_b ltac:(lia)) as close.
  destruct (times_result a b fa fb) as [? ->].
  { apply Rle_trans with (2 * 2 ^ 1000); [apply (at_most_twice _ _ _ _ close); [lia|] | lra].
    rewrite <- power_of_two; eapply Rle_trans; [exact size | apply bpow_le; lia]. }
  repeat split; auto; try lia; [|exists (p * q)%Z; now rewrite mult_IZR].
  apply one_more_rounding; [easy | lia |].
  rewrite <- mult_IZR; destruct (whole_is_apart (p * q)); lra.
Qed.

(* Two different doubles are not closer than their precision, so a width cannot underflow. *)
Lemma gap_is_apart (top low : double) : 0 <= low < top -> u / 2 * top <= top - low.
Proof.
intros order; pose proof (ulp_FLT_gt radix2 (-1074) 53 low) as spacing.
pose proof (succ_le_lt radix2 _ _ _ (has_format low) (has_format top) (proj2 order)) as next.
rewrite succ_eq_pos in next by lra; rewrite Rabs_pos_eq in spacing by lra.
change (bpow radix2 (- (53))) with u in spacing; lra.
Qed.

Lemma operand_error n x exact : operand n x exact ->
  (0 <= n <= 16)%Z /\ finite x /\ near (drift n) x exact /\ (exact = 0 \/ / 2 ^ 760 <= exact).
Proof.
induction 1 as [n x exact (? & ? & ? & _ & whole & ->)%factors_error ? | top [? ?]
  | top low [ft ?] fl order
               | n x y exact _ IH fy ->]; [| | | tauto].
- repeat split; auto; try lia.
  destruct (whole_is_apart whole); rewrite ?Rabs_pos_eq in * by easy; lra.
- repeat split; auto using near_exactly; lia || lra.
- destruct (difference_fits top low ft fl order) as [? ->]; pose proof (gap_is_apart top low).
  repeat split; auto; try lia; [|lra].
  apply (one_more_rounding 0); [apply near_exactly | lia | rewrite Rabs_pos_eq; lra].
Qed.

Lemma scaled_error n a exact_a c exact_c : operand n a exact_a -> stores c exact_c ->
  (0 <= n <= 16)%Z /\ finite a /\ finite c /\ near (drift (n + 1)) (a * c) (exact_a * exact_c) /\
  (exact_a * exact_c = 0 \/ / 2 ^ 960 <= exact_a * exact_c).
Proof.
intros (? & ? & close & size)%operand_error (? & -> & range); repeat split; auto; try lia.
- apply near_times; [easy | | lia].
  apply (one_more_rounding 0); [apply near_exactly | lia | rewrite Rabs_pos_eq; lra].
- destruct size as [-> | ?], range as [-> | ?]; try (left; ring). right; nra.
Qed.

Lemma summed_error n x exact : summed n x exact -> (n <= 2 ^ 40)%Z ->
  (0 <= n)%Z /\ (exact = 0 \/ / 2 ^ 960 <= exact) /\
  (finite x \/ exact <= 2 ^ 1000 -> finite x /\ near (drift n) x exact).
Proof.
assert (last_step : forall n x r exact, result x r -> (finite x -> value x = rounded r) ->
          near (drift n) r exact -> (0 <= n < 2 ^ 40)%Z -> exact = 0 \/ / 2 ^ 960 <= exact ->
          finite x \/ exact <= 2 ^ 1000 -> finite x /\ near (drift (n + 1)) x exact).
{ clear; intros n x r exact rounds if_finite close few size fits.
  assert (fx : finite x).
  { destruct fits; [easy | apply rounds].
    apply Rle_trans with (2 * 2 ^ 1000);
      [apply (at_most_twice _ _ _ _ close); [lia | apply Rabs_le] |]; lra. }
  rewrite if_finite by easy; split; [easy | apply one_more_rounding; auto; rewrite Rabs_pos_eq;
    lra]. }
induction 1 as [x fx -> | n a ? c ? is_operand stored | n x exact_x y exact_y _ first _ second
               | n a ? c ? y exact_y is_operand stored m _ rest fewer | n m x ? _ IH fewer];
                 intros few.
- repeat split; auto using near_exactly; lia.
- destruct (scaled_error _ _ _ _ _ is_operand stored) as (? & fa & fc & close & size).
  split; [lia | split; [easy|]]; replace (n + 2)%Z with (n + 1 + 1)%Z by ring.
  apply (last_step _ _ (a * c)); auto using times_result, times_finite; lia.
- destruct (first ltac:(lia)) as (? & ? & near_x), (second ltac:(lia)) as (_ & ? & near_y).
  split; [lia | split; [lra|]]; intros fits.
  assert ((finite x \/ exact_x <= 2 ^ 1000) /\ (finite y \/ exact_y <= 2 ^ 1000))
    as [[]%near_x []%near_y]
    by (destruct fits as [[[] _]%plus_finite | ?]; split; (now left) || (right; lra)).
  apply (last_step _ _ (x + y)); auto using plus_result;
    [apply plus_finite | apply near_plus; auto | lia |]; lra.
- destruct (scaled_error _ _ _ _ _ is_operand stored) as (? & fa & fc & close & size).
  destruct (rest ltac:(lia)) as (? & ? & near_y); split; [lia | split; [lra|]]; intros fits.
  assert (finite y \/ exact_y <= 2 ^ 1000) as []%near_y
    by (destruct fits as [[]%(fma_finite _ _ _ fa fc) | ?]; [now left | right; lra]).
  apply (near_more _ m) in close; [|lia].
  apply (last_step _ _ (a * c + y)); auto using fma_result;
    [now apply fma_finite | apply near_plus; auto | lia |]; lra.
- destruct (IH ltac:(lia)) as (? & ? & near_x); split; [lia | split; [easy|]].
  intros [? ?]%near_x; split; [easy | apply (near_more n); auto; lia].
Qed.

(* [ENS-2] [STEP-1] *)
Theorem sum_error n x exact :
  summed n x exact -> (n <= 2 ^ 40)%Z -> finite x \/ exact <= 2 ^ 1000 ->
  finite x /\ 0 <= exact /\ Rabs (x - exact) <= 1.0002 * (IZR n * u) * exact.
Proof.
intros sum few fits; destruct (summed_error _ _ _ sum few) as (? & ? & [? close]); [easy|].
pose proof (drift_is_small n ltac:(lia)); unfold near in close; rewrite (Rabs_pos_eq exact) in close
  by lra.
repeat split; [easy | lra | eapply Rle_trans; [exact close | apply Rmult_le_compat_r; lra]].
Qed.
