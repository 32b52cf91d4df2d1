(* The errors of the fine clock's arithmetic on pairs of doubles, with overflow and underflow. *)
From Coq Require Import Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Clock.
Local Open Scope R_scope.

Notation within x bound := (- bound <= x <= bound).

(* The pair p stands for [exact], whose magnitude is at most [size]. Its low part is at most [low]
   times u, and its error is at most [error] times u^2. *)
Definition holds (size low error : R) (p : Pair) (exact : R) : Prop :=
  finite (fst p) /\ finite (snd p) /\ within exact size /\ within (value (snd p)) (u * low) /\
  within (value (fst p) + value (snd p) - exact) (u * u * error).

Lemma holds_more {m s e p x m' s' e'} :
  holds m s e p x -> within x m' /\ s <= s' /\ e <= e' -> holds m' s' e' p x.
Proof. intros (? & ? & ? & ? & ?) ?; repeat split; auto; lra. Qed.

Lemma holds_size {m s e p x} : holds m s e p x -> within x m.
Proof. unfold holds; tauto. Qed.

(* Use a fact about a pair that has other bounds than the goal. *)
Ltac loosen fact := pose proof (holds_size fact); apply (holds_more fact).

Lemma within_itself x : within x (Rabs x).
Proof. split_Rabs; lra. Qed.

Notation nought := (double_of 0 0).

Lemma nought_value : finite nought /\ value nought = 0.
Proof. now split. Qed.

Lemma holds_exactly (x : double) : finite x -> holds (Rabs x) 0 0 (x, nought) x.
Proof.
pose proof (within_itself x); destruct nought_value; repeat split; cbn [fst snd]; auto; lra.
Qed.

Lemma product_within {a b x y} : within x a -> within y b -> within (x * y) (a * b).
Proof. intros; split; nra. Qed.

(* Sums. They cannot underflow, so any size that [fits] will do. *)

Definition fits (size : R) := size <= 2 ^ 900.

Lemma sum_within m bound x y : fits m -> finite x -> finite y ->
  within (x + y) bound /\ bound <= 2 * m ->
  finite (x + y)%double /\ within ((x + y)%double - (x + y)) (u * bound).
Proof.
unfold fits; intros ? fx fy [small%Rabs_le ?]; pose proof (addition_error x y).
destruct (plus_result x y fx fy) as [? ->]; [lra | split; [easy | apply Rabs_le_inv; lra]].
Qed.

Lemma two_sum_within m bound x y : fits m -> finite x -> finite y ->
  within (value x) (2 * m) /\ within (value y) (2 * m) /\ within (x + y) bound ->
  let (sum, lost) := two_sum x y in finite sum /\ finite lost /\
  value sum = rounded (x + y) /\ sum + lost = x + y /\ within (value lost) (u * bound).
Proof.
unfold fits; intros ? fx fy (?%Rabs_le & ?%Rabs_le & ?%Rabs_le).
generalize (two_sum_exact x y fx fy ltac:(lra) ltac:(lra)); destruct two_sum as [sum lost].
intros (? & ? & nearest & ?); pose proof (addition_error x y) as close%Rabs_le_inv.
repeat split; auto; lra.
Qed.

Lemma tidied {m s e high low x} : holds m s e (high, low) x -> fits m ->
  s <= 2 ^ 42 * m /\ e <= 2 ^ 91 * m -> holds m (1.01 * m) e (two_sum high low) x.
Proof.
intros (fh & fl & ? & ? & ?) room ?; cbn [fst snd] in *.
generalize (two_sum_within m (1.01 * m) _ _ room fh fl ltac:(lra)); destruct two_sum.
intros (? & ? & _ & ? & ?); repeat split; cbn [fst snd]; auto; lra.
Qed.

Lemma sum_holds {ma sa ea a x mb sb eb b y} : holds ma sa ea a x -> holds mb sb eb b y ->
  fits (ma + mb) -> sa + sb <= 2 ^ 41 * (ma + mb) /\ ea + eb <= 2 ^ 90 * (ma + mb) ->
  let error := ea + eb + 2.01 * (sa + sb) + 2.03 * (ma + mb) in
  holds (ma + mb) (sa + sb + 1.01 * (ma + mb)) error (add_loosely a b) (x + y) /\
  holds (ma + mb) (1.01 * (ma + mb)) error (add_pairs a b) (x + y).
Proof.
destruct a as [a0 a1], b as [b0 b1];
  intros (f0 & f1 & ? & ? & ?) (g0 & g1 & ? & ? & ?) room ? error.
unfold add_pairs; cbn [fst snd] in *.
match goal with |- ?loose /\ _ => assert (sum : loose) end.
{ unfold add_loosely, error; cbn [fst snd].
  generalize (two_sum_within _ (1.001 * (ma + mb)) _ _ room f0 g0 ltac:(lra)).
  destruct two_sum as [high lost]; intros (? & fl & _ & ? & ?).
  destruct (sum_within _ (u * (sb + 1.001 * (ma + mb))) _ _ room fl g1) as [inner ?]; [lra|].
  destruct (sum_within _ (u * (sa + sb + 1.002 * (ma + mb))) _ _ room f1 inner); [lra|].
  repeat split; cbn [fst snd]; auto; lra. }
split; [easy|]; destruct add_loosely; apply (tidied sum room); unfold error; lra.
Qed.

Lemma adding_nothing m e a x : holds m (1.01 * m) e a x -> fits m -> e <= 2 ^ 91 * m ->
  holds m (1.01 * m) e (add_pairs a (nought, nought)) x.
Proof.
destruct a as [a0 a1], nought_value as [fz zero]; intros (f0 & f1 & ? & ? & ?) room ?.
unfold add_pairs, add_loosely; cbn [fst snd] in *.
generalize (two_sum_within m (2 * m) _ _ room f0 fz ltac:(lra)); destruct two_sum as [high lost].
rewrite zero, Rplus_0_r, rounded_double; intros (? & fl & ? & ? & _).
destruct (sum_within m 0 _ _ room fl fz) as [inner ?]; [lra|].
destruct (plus_result _ _ f1 inner) as [? same]; [unfold fits in room; apply Rabs_le; lra|].
replace (a1 + _) with (value a1) in same by lra; rewrite rounded_double in same.
apply (tidied (s := 1.01 * m)); [repeat split; cbn [fst snd] | |]; auto; lra.
Qed.

(* Products and quotients. At a [moderate] size, not even the low part underflows. *)

Definition moderate (size : R) := size = 0 \/ / 2 ^ 950 <= size <= 2 ^ 1005.

Lemma rounded_within size bound r : moderate size ->
  u * size <= bound <= 1024 * size /\ within r bound ->
  Rabs r <= 2 ^ 1020 /\ within (rounded r - r) (u * bound).
Proof.
intros [-> | range] [? small].
- replace r with 0 by lra; rewrite rounded_zero, Rabs_R0; lra.
- apply Rabs_le in small; split; [lra | apply Rabs_le_inv].
  destruct (Rle_dec (/ 2 ^ 1022) (Rabs r)) as [?%normal_error | ?]; [lra|].
  pose proof (rounding_error r); negligible_beside bound; lra.
Qed.

Lemma result_within {size} bound {x r} : result x r -> moderate size ->
  u * size <= bound <= 1024 * size /\ within r bound -> finite x /\ within (x - r) (u * bound).
Proof. intros rounds range [[? ->]%rounds ?]%(rounded_within _ _ _ range); auto. Qed.

Lemma product_holds {ma sa ea a x mb sb eb b y} : holds ma sa ea a x -> holds mb sb eb b y ->
  moderate (ma * mb) -> sa <= 99 * ma /\ ea <= 999 * ma /\ sb <= 99 * mb /\ eb <= 999 * mb ->
  let low := sa * mb + ma * sb + ma * mb in
  holds (ma * mb) (1.01 * low) (1.01 * (ea * mb + ma * eb + sa * sb + 2 * low + ma * mb))
        (multiply a b) (x * y).
Proof.
destruct a as [a0 a1], b as [b0 b1].
intros (f0 & f1 & size_a & low_a & error_a) (g0 & g1 & size_b & low_b & error_b) range tight low.
unfold multiply; cbn [fst snd] in *.
assert (within (value a0) (1.0001 * ma) /\ within (value b0) (1.0001 * mb) /\
        within (b0 + b1) (1.0001 * mb)) as (high_a & high_b & whole_b) by lra.
assert (sa * mb <= 99 * ma * mb /\ ma * sb <= ma * (99 * mb))
  by (split; [apply Rmult_le_compat_r | apply Rmult_le_compat_l]; lra).
generalize (product_within high_a high_b) (product_within low_a high_b)
  (product_within high_a low_b) (product_within low_a low_b)
  (product_within error_a whole_b) (product_within size_a error_b)
  (product_within size_a size_b).
clear size_a low_a error_a size_b low_b error_b tight high_a high_b whole_b; intros.
destruct (result_within (1.001 * (ma * mb)) (times_result _ _ f0 g0) range) as [fh ?]; [lra|].
destruct (opposite_value _ fh) as [fo ?].
destruct (result_within (1.001 * u * (ma * mb)) (fma_result _ _ _ f0 g0 fo) range) as [r1 ?];
  [lra|].
destruct (result_within (1.002 * u * low) (fma_result _ _ _ f1 g0 r1) range) as [r2 ?];
  unfold low in *; [lra|].
destruct (result_within (1.002 * u * low) (fma_result _ _ _ f0 g1 r2) range);
  unfold low in *; [lra|].
repeat split; cbn [fst snd]; auto; lra.
Qed.

Lemma quotient_within y bound a b : 0 < y -> 0.999 * y <= b -> within a (bound * y) ->
  within (a / b) (1.002 * bound) /\ a / b * b = a.
Proof.
intros; assert (product : a / b * b = a) by (field; lra); assert (0 <= bound) by nra.
split; [|easy]; assert (bound * (0.999 * y) <= bound * b) by now apply Rmult_le_compat_l.
split; apply (Rmult_le_reg_r b); lra.
Qed.

Lemma quotient_holds m ea a q y eb b :
  holds (m * y) (9 * (m * y)) (ea * (m * y)) a (q * y) -> holds y (2 * y) (eb * y) b y ->
  moderate m -> moderate (m * y) -> 0 < y /\ ea <= 999 /\ eb <= 2 ^ 90 ->
  holds m (14 * m) ((ea + 1.01 * eb + 80) * m) (divide a b) q.
Proof.
destruct a as [a0 a1], b as [b0 b1].
intros (f0 & f1 & size_a & low_a & error_a) (g0 & g1 & _ & low_b & error_b) range scaled
  (positive & ?).
unfold divide; cbn [fst snd] in *.
assert (size : within q m) by (split; apply (Rmult_le_reg_r y); lra).
assert (ea * (m * y) <= 999 * (m * y) /\ eb * y <= 2 ^ 90 * y)
  by (split; apply Rmult_le_compat_r; lra).
assert (0.999 * y <= b0 /\ within (value b0) (1.001 * y) /\ value b0 <> 0)
  as (divisor & high_b & nonzero) by lra.
destruct (quotient_within y (1.001 * m) a0 b0 positive divisor) as [? first]; [lra|].
destruct (result_within (1.004 * m) (divide_result _ _ f0 nonzero) range) as [fh lost]; [lra|].
set (high := true_divide a0 b0) in *; destruct (opposite_value _ fh) as [fo opposite].
assert (high_size : within (value high) (1.005 * m)) by lra.
pose proof (product_within lost high_b); pose proof (product_within high_size low_b).
destruct (result_within (1.01 * u * (m * y)) (fma_result _ _ _ fo g0 f0) scaled) as [r1 ?];
  rewrite ?opposite in *; [lra|].
destruct (result_within (10.1 * u * (m * y)) (plus_result _ _ r1 f1) scaled) as [r2 ?]; [lra|].
destruct (result_within (12.2 * u * (m * y)) (fma_result _ _ _ fo g1 r2) scaled) as [r3 ?];
  rewrite ?opposite in *; [lra|].
set (rest := fma _ b1 _) in *.
destruct (quotient_within y (12.3 * u * m) rest b0 positive divisor) as [? second]; [lra|].
destruct (result_within (12.4 * u * m) (divide_result _ _ r3 nonzero) range) as [fl lost'];
  [lra|].
set (low := true_divide rest b0) in *.
assert (within (value low) (12.5 * u * m) /\ within (high + low) (1.01 * m))
  as [low_size whole] by lra.
pose proof (product_within lost' high_b); pose proof (product_within low_size low_b).
pose proof (product_within whole error_b).
repeat split; cbn [fst snd]; auto; try lra; apply (Rmult_le_reg_r y); lra.
Qed.

(* What `as_pair` gives: the nearest double, and the nearest double to the rest. *)
Definition splits (p : Pair) (exact : R) : Prop := finite (fst p) /\ finite (snd p) /\
  value (fst p) = rounded exact /\ value (snd p) = rounded (exact - value (fst p)).

Lemma split_holds p x : splits p x -> 0 <= x -> moderate x -> holds x (1.01 * x) x p x.
Proof.
intros (? & ? & high & low) ? range.
destruct (rounded_within x x x range) as [_ ?]; [lra|].
destruct (rounded_within x (u * x) (x - value (fst p)) range) as [_ ?]; [lra|].
repeat split; auto; lra.
Qed.
