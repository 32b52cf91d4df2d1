(* The error of the fine clock's total rate, for any number of terms, in any order. *)
From Coq Require Import Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Sums Margins Pairs.
Local Open Scope R_scope.

(* As in Sums.v, each relation says which pair the kernel computes where real arithmetic gives the
   last argument. [fine_factors n] is a product of whole numbers that took n multiplications. *)
Inductive fine_factors : Z -> Pair -> R -> Prop :=
| FineCount x exact : factors 0 x exact -> fine_factors 0 (x, nought) exact
| FineFactor n a exact_a x exact : fine_factors n a exact_a -> factors 0 x exact -> (n < 8)%Z ->
    fine_factors (n + 1) (multiply a (x, nought)) (exact_a * exact).

(* A formula's exact rate comes as a double next to it, or as 2^-700, and the rest rounded. *)
Definition supplies (p : Pair) (rate : R) : Prop := finite (fst p) /\ finite (snd p) /\ 0 <= rate /\
  within (rate - value (fst p)) (2 * u * rate + / 2 ^ 700) /\
  value (snd p) = rounded (rate - value (fst p)).

Inductive fine_term : Pair -> R -> Prop :=
| FineProduct n ways exact scale c : fine_factors n ways exact -> 0 <= exact ->
    splits scale c -> c = 0 \/ / 2 ^ 200 <= c <= 2 ^ 200 ->
    fine_term (multiply ways scale) (exact * c)
| FineFormula given rate one scale c : supplies given rate -> factors 0 one 1 ->
    splits scale c -> / 2 ^ 200 <= c <= 2 ^ 200 ->
    fine_term (multiply (multiply given (one, nought)) scale) (rate * c).

(* [fine_sum n terms]: a sum of so many terms, none of which meets more than n additions. *)
Inductive fine_sum : Z -> Z -> Pair -> R -> Prop :=
| NoTerm : fine_sum 0 0 (nought, nought) 0
| OneTerm p x : fine_term p x -> fine_sum 0 1 p x
| AddedLoosely n i a x j b y : fine_sum n i a x -> fine_sum n j b y ->
    fine_sum (n + 1) (i + j) (add_loosely a b) (x + y)
| AddedTidily n i a x j b y : fine_sum n i a x -> fine_sum n j b y ->
    fine_sum (n + 1) (i + j) (add_pairs a b) (x + y)
| NoDeeper n m i p x : fine_sum n i p x -> (n <= m)%Z -> fine_sum m i p x.

Lemma count_holds x exact : factors 0 x exact ->
  holds (Rabs exact) 0 0 (x, nought) exact /\ Rabs exact <= bpow radix2 53 /\
  (Rabs exact = 0 \/ 1 <= Rabs exact).
Proof.
intros (_ & fx & close%Rabs_le_inv & size & n & whole)%factors_error; unfold drift in close.
split; [replace exact with (value x) by lra; now apply holds_exactly | split; [easy|]].
rewrite whole; destruct (whole_is_apart n) as [-> | ?]; [left; apply Rabs_R0 | now right].
Qed.

Lemma fine_factors_error n p x : fine_factors n p x ->
  (0 <= n <= 8)%Z /\ holds (Rabs x) (1.1 * IZR n * Rabs x) (25 * IZR n * Rabs x) p x /\
  Rabs x <= bpow radix2 (53 * (n + 1)) /\ (Rabs x = 0 \/ 1 <= Rabs x).
Proof.
induction 1 as [x y (count & ? & ?)%count_holds
  | n a x b y _ (few & before & ? & apart) (count & ? & apart')%count_holds ?].
- split; [easy | split; [loosen count; lra | easy]].
- pose proof (Rabs_pos x); pose proof (Rabs_pos y); rewrite Rabs_mult.
  assert (size : Rabs x * Rabs y <= bpow radix2 (53 * (n + 1 + 1)))
    by (rewrite (Z.mul_add_distr_l 53 (n + 1)), bpow_plus; now apply Rmult_le_compat).
  assert (whole : Rabs x * Rabs y = 0 \/ 1 <= Rabs x * Rabs y)
    by (destruct apart as [-> | ?], apart' as [-> | ?]; try (left; ring); right; nra).
  split; [lia | split; [|easy]]; clear apart apart'.
  assert (range : moderate (Rabs x * Rabs y)).
  { enough (Rabs x * Rabs y <= 2 ^ 477) by (unfold moderate; lra).
    rewrite <- power_of_two; eapply Rle_trans; [exact size | apply bpow_le; lia]. }
  destruct few as [?%IZR_le ?%IZR_le].
  assert (0 <= IZR n * Rabs x <= 8 * Rabs x) by nra.
  assert (0 <= IZR n * Rabs x * Rabs y <= 8 * Rabs x * Rabs y)
    by (split; [apply Rmult_le_pos | apply Rmult_le_compat_r]; lra).
  pose proof (product_holds before count range ltac:(lra)) as product.
  rewrite plus_IZR; loosen product; lra.
Qed.

Lemma scaled_holds m p x scale c : holds m (9 * m) (200 * m) p x -> splits scale c ->
  c = 0 \/ / 2 ^ 200 <= c <= 2 ^ 200 -> moderate (m * c) ->
  holds (m * c) (12 * (m * c)) (240 * (m * c)) (multiply p scale) (x * c).
Proof.
intros ways stored size range; apply split_holds in stored; [|unfold moderate; lra ..].
pose proof (holds_size ways).
pose proof (product_holds ways stored range ltac:(lra)) as product.
clear size; loosen product; lra.
Qed.

(* A term's error is relative to its value plus this, which covers a rate below 2^-700. *)
Definition least_term := / 2 ^ 447.

Lemma fine_term_error p x : fine_term p x -> 0 <= x /\
  (x <= 2 ^ 801 -> holds (x + least_term) (12 * (x + least_term)) (240 * (x + least_term)) p x).
Proof.
unfold least_term; destruct 1 as [n ways x scale c
  ([?%IZR_le ?%IZR_le] & product & _ & whole)%fine_factors_error positive stored size
  | given x one scale c (? & ? & positive & close & rest) [unit _]%count_holds stored size];
  (assert (0 <= x * c) by (apply Rmult_le_pos; lra)); (split; [easy|]); intros limit.
- rewrite Rabs_pos_eq in * by easy; assert (0 <= IZR n * x <= 8 * x) by (clear size whole; nra).
  assert (term : holds (x * c) (12 * (x * c)) (240 * (x * c)) (multiply ways scale) (x * c)).
  { apply scaled_holds; [loosen product; lra | easy | easy |].
    destruct whole as [-> | ?], size as [-> | ?]; try (left; ring); right.
    assert (1 * c <= x * c) by (apply Rmult_le_compat_r; lra); lra. }
  loosen term; lra.
- set (m := x + / 2 ^ 647); assert (x * / 2 ^ 200 <= x * c) by (apply Rmult_le_compat_l; lra).
  assert (range : moderate m) by (right; unfold m; lra).
  destruct (rounded_within m (2 * u * m) (x - value (fst given)) range) as [_ ?]; [unfold m; lra|].
  assert (rate : holds m (3 * m) (2 * m) given x) by (unfold m in *; repeat split; auto; lra).
  rewrite Rabs_R1 in unit; rewrite <- (Rmult_1_r m) in range.
  pose proof (product_holds rate unit range ltac:(unfold m; lra)) as ways.
  rewrite (Rmult_1_r x) in ways.
  assert (term : holds (m * c) (12 * (m * c)) (240 * (m * c))
                       (multiply (multiply given (one, nought)) scale) (x * c))
    by (apply scaled_holds; [loosen ways; lra | easy | now right | right; unfold m; lra]).
  unfold m in term; loosen term; lra.
Qed.

Definition size_of (terms : Z) (x : R) := x + IZR terms * least_term.

(* The low part grows in proportion to the depth, so the error grows as its square. *)
Definition summed_within (low : R) (n terms : Z) (p : Pair) (x : R) :=
  holds (size_of terms x) (low * size_of terms x) (1.1 * squared n * size_of terms x) p x.

Lemma one_more_addition n i a x j b y :
  summed_within (1.01 * IZR n + 12) n i a x -> summed_within (1.01 * IZR n + 12) n j b y ->
  (0 <= n <= 2 ^ 40)%Z -> (i + j <= 2 ^ 40)%Z -> x + y <= 2 ^ 801 ->
  summed_within (1.01 * IZR n + 13.01) (n + 1) (i + j) (add_loosely a b) (x + y) /\
  summed_within 1.01 (n + 1) (i + j) (add_pairs a b) (x + y).
Proof.
unfold summed_within; intros first second few count%IZR_le limit.
assert (room : fits (size_of (i + j) (x + y)))
  by (unfold fits, size_of, least_term; simpl (2 ^ 40)%Z in *; lra); clear count limit.
replace (size_of (i + j) _) with (size_of i x + size_of j y) in *
  by (unfold size_of; rewrite plus_IZR; ring).
pose proof (holds_size first); pose proof (holds_size second).
pose proof (depth_is_small n (size_of i x + size_of j y) few ltac:(lra)).
destruct (sum_holds first second room) as [loose tidy]; [lra|].
unfold squared in *; rewrite plus_IZR; split; [loosen loose | loosen tidy]; lra.
Qed.

Lemma fine_sum_holds n terms p x : fine_sum n terms p x -> (0 <= n /\ 0 <= terms)%Z /\ 0 <= x /\
  ((n <= 2 ^ 40 /\ terms <= 2 ^ 40)%Z -> x <= 2 ^ 801 ->
   summed_within (1.01 * IZR n + 12) n terms p x).
Proof.
induction 1 as [| p x [? term]%fine_term_error | n i a x j b y _ (? & ? & first) _ (? & ? & second)
  | n i a x j b y _ (? & ? & first) _ (? & ? & second) | n m i p x _ (? & ? & sum) fewer];
  (split; [lia | split; [lra|]]); intros few limit.
- destruct nought_value; unfold summed_within, size_of; repeat split; cbn [fst snd]; auto; lra.
- specialize (term limit); unfold summed_within, size_of, squared; loosen term; lra.
- replace (1.01 * _ + 12) with (1.01 * IZR n + 13.01) by (rewrite plus_IZR; lra).
  apply one_more_addition; [apply first | apply second | ..]; lia || lra.
- destruct (one_more_addition n i a x j b y) as [_ sum]; [apply first | apply second | ..];
    try (lia || lra).
  pose proof (holds_size sum).
  pose proof (depth_is_small (n + 1) (size_of (i + j) (x + y)) ltac:(lia) ltac:(lra)).
  loosen sum; lra.
- specialize (sum ltac:(lia) limit); assert (0 <= IZR n <= IZR m) by (split; apply IZR_le; lia).
  assert (squared n <= squared m) by (clear limit; unfold squared; nra).
  loosen sum; repeat split; try apply Rmult_le_compat_r; lra.
Qed.

(* The last addition is a tidy one, so that the total can be divided by. *)
Definition fine_total (depth : Z) (total : Pair) (lambda : R) : Prop :=
  exists n i a x j b y, fine_sum n i a x /\ fine_sum n j b y /\ (n < depth /\ i + j <= 2 ^ 40)%Z /\
                        total = add_pairs a b /\ lambda = x + y.

(* [ENS-2] [STEP-1] *)
Theorem fine_total_error depth total lambda :
  fine_total depth total lambda -> (depth <= 2 ^ 40)%Z -> / 2 ^ 401 <= lambda <= 2 ^ 801 ->
  holds lambda (2 * lambda) (1.15 * squared depth * lambda) total lambda.
Proof.
intros (n & i & a & x & j & b & y & first & second & [? count] & -> & ->) few range.
apply (NoDeeper _ (depth - 1)), fine_sum_holds in first as (? & ? & first); [|lia].
apply (NoDeeper _ (depth - 1)), fine_sum_holds in second as (? & ? & second); [|lia].
destruct (one_more_addition (depth - 1) i a x j b y) as [_ sum]; [apply first | apply second | ..];
  try (lia || lra).
rewrite Z.sub_add in sum; apply IZR_le in count; simpl (2 ^ 40)%Z in count.
assert (size : size_of (i + j) (x + y) <= 1.04 * (x + y)) by (unfold size_of, least_term; lra).
pose proof (depth_is_small depth (1.04 * (x + y) - size_of (i + j) (x + y)) ltac:(lia) ltac:(lra)).
pose proof (depth_is_small depth (x + y) ltac:(lia) ltac:(lra)).
loosen sum; lra.
Qed.
