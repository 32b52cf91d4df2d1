(* From operations on doubles to bounds on real numbers. Overflow and underflow are both counted. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core Relative Plus_error BinarySingleNaN Binary Bits.
From Ssaref.filter Require Import Doubles.
Local Open Scope R_scope.

Definition value : double -> R := B2R 53 1024.
Coercion value : double >-> R.
Definition finite (x : double) : Prop := is_finite 53 1024 x = true.

Notation u := (/ 9007199254740992). (* The unit roundoff, 2^-53. *)
Definition underflow := / 2 ^ 1075. (* The most that a rounding loses below the normal range. *)
Notation binary64_exponent := (FLT_exp (-1074) 53).
Definition rounded : R -> R := round radix2 binary64_exponent ZnearestE.

#[export] Instance precision_is_positive : Prec_gt_0 53 := eq_refl.

Lemma power_of_two n : bpow radix2 (Z.of_nat n) = 2 ^ n.
Proof. now rewrite bpow_powerRZ, <- pow_powerRZ. Qed.

Lemma inverse_power_of_two n : bpow radix2 (- Z.of_nat n) = / 2 ^ n.
Proof. now rewrite bpow_opp, power_of_two. Qed.

(* Later proofs use only this, since arithmetic on so long a number is slow to check. *)
Lemma underflow_is_negligible x : / 2 ^ 1003 <= x -> 0 <= underflow <= u * x / 65536.
Proof. unfold underflow; lra. Qed.

Ltac negligible_beside x := pose proof (underflow_is_negligible x ltac:(lra)).

(* Rounding *)

Lemma has_format (x : double) : generic_format radix2 binary64_exponent x.
Proof. apply (generic_format_B2R 53 1024). Qed.

Lemma rounded_double (x : double) : rounded x = x.
Proof. apply round_generic, has_format; auto with typeclass_instances. Qed.

Lemma rounded_zero : rounded 0 = 0.
Proof. apply round_0; auto with typeclass_instances. Qed.

Lemma rounded_monotone a b : a <= b -> rounded a <= rounded b.
Proof. apply round_le; auto with typeclass_instances. Qed.

Lemma rounded_below a b : rounded a < rounded b -> a < b.
Proof. intros below; apply Rnot_le_lt; intros ?%rounded_monotone; lra. Qed.

Lemma rounded_exact mantissa exponent : (Z.abs mantissa < 2 ^ 53)%Z -> (-1074 <= exponent)%Z ->
  rounded (IZR mantissa * bpow radix2 exponent) = IZR mantissa * bpow radix2 exponent.
Proof.
intros; apply round_generic, generic_format_FLT; auto with typeclass_instances.
now exists (Float radix2 mantissa exponent).
Qed.

Lemma rounded_whole n : (Z.abs n < 2 ^ 53)%Z -> rounded (IZR n) = IZR n.
Proof. intros; rewrite <- (Rmult_1_r (IZR n)); now apply (rounded_exact n 0). Qed.

Lemma normal_error r : / 2 ^ 1022 <= Rabs r -> Rabs (rounded r - r) <= u * Rabs r.
Proof.
rewrite <- inverse_power_of_two; intros normal.
eapply Rle_trans; [now apply relative_error_N_FLT|]. simpl; lra.
Qed.

Lemma rounding_error r : Rabs (rounded r - r) <= u * Rabs r + underflow.
Proof.
destruct (error_N_FLT radix2 (-1074) 53 eq_refl (fun n => negb (Z.even n)) r)
  as (relative & absolute & small & tiny & _ & split).
unfold rounded, underflow; rewrite split; replace (_ - r) with (relative * r + absolute) by ring.
change (-1074)%Z with (- Z.of_nat 1074)%Z in tiny; rewrite inverse_power_of_two in tiny;
  simpl in small.
eapply Rle_trans; [apply Rabs_triang|]; rewrite Rabs_mult.
apply Rplus_le_compat; [apply Rmult_le_compat_r; [apply Rabs_pos|]|]; lra.
Qed.

(* A sum of doubles never underflows. *)
Lemma addition_error (x y : double) : Rabs (rounded (x + y) - (x + y)) <= u * Rabs (x + y).
Proof.
destruct (FLT_plus_error_N_ex radix2 (-1074) 53 (fun n => negb (Z.even n)) x y)
  as (e & small & split);
  try apply has_format.
unfold rounded; rewrite split; replace (_ - _) with (e * (x + y)) by ring.
rewrite Rabs_mult; apply Rmult_le_compat_r; [apply Rabs_pos|].
pose proof (u_rod1pu_ro_le_u_ro radix2 53); unfold u_ro in *; simpl in *; lra.
Qed.

(* Operations. [result x r]: x is r rounded, unless r is near the end of the range. *)

Definition result (x : double) (r : R) : Prop :=
  Rabs r <= 2 ^ 1020 -> finite x /\ value x = rounded r.

Lemma no_overflow r : Rabs r <= 2 ^ 1020 ->
  Rlt_bool (Rabs (round radix2 (SpecFloat.fexp 53 1024) (round_mode mode_NE) r))
    (bpow radix2 1024) = true.
Proof.
rewrite <- power_of_two; intros small; apply Rlt_bool_true, Rle_lt_trans with (bpow radix2 1020).
- apply (abs_round_le_generic radix2 binary64_exponent ZnearestE); auto.
  now apply generic_format_bpow.
- now apply bpow_lt.
Qed.

Lemma plus_result x y : finite x -> finite y -> result (x + y)%double (x + y).
Proof.
intros fx fy small%no_overflow; unfold plus64, b64_plus.
match goal with |- finite (Bplus _ _ ?p ?e ?nan _ _ _) /\ _ =>
  generalize (Bplus_correct _ _ p e nan mode_NE x y fx fy) end.
unfold value in small; rewrite small; now intros (? & ? & _).
Qed.

Lemma minus_result x y : finite x -> finite y -> result (x - y)%double (x - y).
Proof.
intros fx fy small%no_overflow; unfold minus64, b64_minus.
match goal with |- finite (Bminus _ _ ?p ?e ?nan _ _ _) /\ _ =>
  generalize (Bminus_correct _ _ p e nan mode_NE x y fx fy) end.
unfold value in small; rewrite small; now intros (? & ? & _).
Qed.

Lemma times_result x y : finite x -> finite y -> result (x * y)%double (x * y).
Proof.
intros fx fy small%no_overflow; unfold times64, b64_mult.
match goal with |- finite (Bmult _ _ ?p ?e ?nan _ _ _) /\ _ =>
  generalize (Bmult_correct _ _ p e nan mode_NE x y) end.
unfold value in small; rewrite small, fx, fy; now intros (? & ? & _).
Qed.

Lemma divide_result x (y : double) : finite x -> value y <> 0 -> result (true_divide x y) (x / y).
Proof.
intros fx nonzero small%no_overflow; unfold true_divide, b64_div.
match goal with |- finite (Bdiv _ _ ?p ?e ?nan _ _ _) /\ _ =>
  generalize (Bdiv_correct _ _ p e nan mode_NE x y nonzero) end.
unfold value in small; rewrite small, fx; now intros (? & ? & _).
Qed.

Lemma fma_result x y z : finite x -> finite y -> finite z -> result (fma x y z) (x * y + z).
Proof.
intros fx fy fz small%no_overflow; unfold fma, b64_fma.
match goal with |- finite (Bfma _ _ ?p ?e ?nan _ _ _ _) /\ _ =>
  generalize (Bfma_correct _ _ p e nan mode_NE x y z fx fy fz) end.
cbv zeta; unfold value in small; rewrite small; now intros (? & ? & _).
Qed.

Lemma difference_fits x y : finite x -> finite y -> 0 <= y <= x ->
  finite (x - y)%double /\ value (x - y)%double = rounded (x - y).
Proof.
intros fx fy order; unfold minus64, b64_minus.
match goal with |- finite (Bminus _ _ ?p ?e ?nan _ _ _) /\ _ =>
  generalize (Bminus_correct _ _ p e nan mode_NE x y fx fy) end.
rewrite Rlt_bool_true; [now intros (? & ? & _)|].
eapply Rle_lt_trans; [|apply (abs_B2R_lt_emax 53 1024 x)].
apply (abs_round_le_generic radix2 binary64_exponent ZnearestE);
  [apply generic_format_abs, has_format|].
fold value; split_Rabs; lra.
Qed.

(* A finite result shows that nothing before it overflowed. *)

Lemma not_overflowed x sign : finite x -> B2FF 53 1024 x <> binary_overflow 53 1024 mode_NE sign.
Proof. now destruct x. Qed.

Lemma plus_finite x y : finite (x + y)%double ->
  (finite x /\ finite y) /\ value (x + y)%double = rounded (x + y).
Proof.
intros fits; assert (finite x /\ finite y) as [fx fy]
  by now destruct x as [[]|[]| |], y as [[]|[]| |].
split; [easy|]; revert fits; unfold plus64, b64_plus.
match goal with |- finite (Bplus _ _ ?p ?e ?nan _ _ _) -> _ =>
  generalize (Bplus_correct _ _ p e nan mode_NE x y fx fy) end.
case Rlt_bool; intros [correct _] fits; [easy | now apply not_overflowed in correct].
Qed.

Lemma times_finite x y : finite (x * y)%double -> value (x * y)%double = rounded (x * y).
Proof.
unfold times64, b64_mult.
match goal with |- finite (Bmult _ _ ?p ?e ?nan _ _ _) -> _ =>
  generalize (Bmult_correct _ _ p e nan mode_NE x y) end.
case Rlt_bool; intros correct fits; [easy | now apply not_overflowed in correct].
Qed.

Lemma fma_finite x y z : finite x -> finite y -> finite (fma x y z) ->
  finite z /\ value (fma x y z) = rounded (x * y + z).
Proof.
intros fx fy fits; assert (fz : finite z) by now destruct x, y, z.
split; [easy|]; revert fits; unfold fma, b64_fma.
match goal with |- finite (Bfma _ _ ?p ?e ?nan _ _ _ _) -> _ =>
  generalize (Bfma_correct _ _ p e nan mode_NE x y z fx fy fz) end.
cbv zeta; case Rlt_bool; intros correct fits; [easy | now apply not_overflowed in correct].
Qed.

Lemma integer_value n :
  (Z.abs n < 2 ^ 53)%Z -> finite (of_integer n) /\ value (of_integer n) = IZR n.
Proof.
intros small; generalize (binary_normalize_correct 53 1024 eq_refl eq_refl mode_NE n 0 false).
replace (F2R _) with (IZR n) by (unfold F2R; simpl; ring); rewrite no_overflow.
- intros (is_n & ? & _); split; [easy | now rewrite <- (rounded_whole n)].
- rewrite <- abs_IZR; apply IZR_lt in small; simpl (2 ^ 53)%Z in small; lra.
Qed.

Lemma opposite_value x : finite x -> finite (- x)%double /\ value (- x)%double = - x.
Proof. unfold finite, value, b64_opp; now rewrite is_finite_Bopp, B2R_Bopp. Qed.

Lemma below_value x y : finite x -> finite y -> (x <? y)%double = true <-> x < y.
Proof.
intros fx fy; unfold below64, b64_compare, value; rewrite Bcompare_correct by easy.
case Rcompare_spec; split; easy || lra.
Qed.

Lemma at_most_value x y : finite x -> finite y -> (x <=? y)%double = true <-> x <= y.
Proof.
intros fx fy; unfold at_most64, b64_compare, value; rewrite Bcompare_correct by easy.
case Rcompare_spec; split; easy || lra.
Qed.

Lemma absolute_result x r bound : result x r -> Rabs r <= bound -> bound <= 2 ^ 1020 ->
  finite x /\ Rabs (x - r) <= u * bound + underflow.
Proof.
intros rounds small fits; destruct rounds as [? ->]; [lra|].
pose proof (rounding_error r); split; [easy | lra].
Qed.

Lemma positive_result x r : result x r -> 0 <= r <= 2 ^ 1020 ->
  finite x /\ 0 <= x /\ r * (1 - u) - underflow <= x <= r * (1 + u) + underflow.
Proof.
intros rounds range; pose proof (rounding_error r) as close%Rabs_le_inv.
unfold result in rounds; rewrite Rabs_pos_eq in * by lra; destruct rounds as [? ->]; [lra|].
pose proof (rounded_monotone 0 r); rewrite rounded_zero in *; repeat split; auto; lra.
Qed.

Lemma positive_sum x y : finite x -> finite y -> 0 <= x + y <= 2 ^ 1020 ->
  finite (x + y)%double /\ (x + y) * (1 - u) <= (x + y)%double <= (x + y) * (1 + u).
Proof.
intros fx fy range; pose proof (addition_error x y) as close%Rabs_le_inv.
destruct (plus_result x y fx fy) as [? ->]; rewrite Rabs_pos_eq in * by lra;
  repeat split; auto; lra.
Qed.

Lemma whole_is_apart n : IZR n = 0 \/ 1 <= Rabs (IZR n).
Proof.
destruct (Z.eq_dec n 0) as [-> | ?]; [now left | right; rewrite <- abs_IZR; apply IZR_le; lia].
Qed.

Lemma few_events n : (0 <= n <= 2 ^ 52)%Z -> 0 <= IZR n <= 2 ^ 52.
Proof. intros [?%IZR_le ?%IZR_le]; simpl (2 ^ 52)%Z in *; lra. Qed.

(* Constants. [evaluate c] adds the facts that c is finite and is a certain fraction. *)

Definition as_fraction (x : double) : option (Z * Z) :=
  match x with
  | B754_zero _ _ _ => Some (0, 1)
  | B754_finite _ _ sign m e _ => Some (cond_Zopp sign (Zpos m) * 2 ^ Z.max e 0, 2 ^ Z.max (- e) 0)
  | _ => None
  end%Z.

Lemma fraction_value x n d : as_fraction x = Some (n, d) -> finite x /\ value x = IZR n / IZR d.
Proof.
destruct x as [| | |sign m e fits]; cbn [as_fraction]; intros [= <- <-]; (split; [easy|]);
  [cbn; lra|].
unfold value, B2R, F2R, Fnum, Fexp, Rdiv; rewrite mult_IZR, !(IZR_Zpower radix2) by lia.
rewrite <- bpow_opp, Rmult_assoc, <- bpow_plus; do 2 f_equal; lia.
Qed.

Ltac evaluate c :=
  match eval vm_compute in (as_fraction c) with
  | Some (?n, ?d) => destruct (fraction_value c n d ltac:(vm_compute; reflexivity))
  end.

(* Put that fraction in place of c, which makes a product with it linear. *)
Ltac fill_in c := match goal with known : value c = _ |- _ => rewrite known in * end.

(* Relative errors *)

Definition near (e x exact : R) : Prop := Rabs (x - exact) <= e * Rabs exact.

Lemma near_itself x : near 0 x x.
Proof. unfold near; rewrite Rminus_diag_eq, Rabs_R0; lra. Qed.

Lemma near_size e x exact :
  near e x exact -> (1 - e) * Rabs exact <= Rabs x <= (1 + e) * Rabs exact.
Proof. unfold near; split_Rabs; lra. Qed.

Lemma near_positive e x exact :
  0 <= exact -> near e x exact <-> exact * (1 - e) <= x <= exact * (1 + e).
Proof. intros; unfold near; rewrite (Rabs_pos_eq exact) by easy; split; split_Rabs; lra. Qed.

Lemma near_chain a b c x y z :
  near a x y -> near b y z -> 0 <= a /\ a + b + a * b <= c -> near c x z.
Proof.
intros first second [positive sum]; pose proof (near_size _ _ _ second); unfold near in *.
replace (x - z) with (x - y + (y - z)) by ring; eapply Rle_trans; [apply Rabs_triang|].
pose proof (Rabs_pos z); nra.
Qed.

Lemma near_product a b x y exact_x exact_y : near a x exact_x -> near b y exact_y -> 0 <= a ->
  near (a + b + a * b) (x * y) (exact_x * exact_y).
Proof.
intros first second positive; apply (near_chain a b _ _ (exact_x * y)); [| | lra]; unfold near in *.
- rewrite <- Rmult_minus_distr_r, !Rabs_mult; pose proof (Rabs_pos y); nra.
- rewrite <- Rmult_minus_distr_l, !Rabs_mult; pose proof (Rabs_pos exact_x); nra.
Qed.

(* A wait or a time, with its bias, stands for the exact one. [limit] keeps it far from overflow. *)
Definition stands_for (relative weight limit : R) (wait bias : double) (exact : R) : Prop :=
  finite wait /\ finite bias /\ 0 <= wait <= limit /\ 0 <= bias <= limit /\
  Rabs (exact - wait) <= relative * wait + weight * bias.

Definition ordinary (x : R) : Prop := x = 0 \/ / 2 ^ 1000 <= Rabs x <= 2 ^ 1000.

Lemma near_rounded a r exact :
  near a r exact -> a <= 1 / 2 -> exact = 0 \/ / 2 ^ 1000 <= Rabs exact ->
  near u (rounded r) r.
Proof.
intros size%near_size small [-> | normal]; [|apply normal_error; nra].
replace r with 0 by (rewrite Rabs_R0 in *; split_Rabs; lra).
unfold near; rewrite rounded_zero, Rminus_0_r, Rabs_R0; lra.
Qed.

Lemma near_result c x r a exact : result x r -> near a r exact -> ordinary exact ->
  0 <= a <= 1 / 2 /\ u + a + u * a <= c -> finite x /\ near c x exact.
Proof.
intros rounds close range [small sum]; pose proof (near_size _ _ _ close) as size.
assert (Rabs r <= 2 * Rabs exact) by (pose proof (Rabs_pos exact); nra).
destruct rounds as [? ->]; [destruct range as [-> | ?]; rewrite ?Rabs_R0 in *; lra|].
split; [easy|]; apply (near_chain u a c _ r); [| easy | lra].
apply (near_rounded _ _ _ close); [lra | destruct range; tauto].
Qed.
