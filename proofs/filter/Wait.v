(* The error of one wait, and of the sum of a few waits among the lanes. *)
From Coq Require Import Bool Reals ZArith Lia Lra Psatz.
From Flocq Require Import Core Binary Bits.
From Coquelicot Require Import Rcomplements.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Logarithm Rates.
Local Open Scope R_scope.

Lemma negative_log_range v : u <= v <= 1 - u -> u <= - ln v <= 53.
Proof.
intros range; split.
- pose proof (exp_ineq1_le (ln v)) as tangent; rewrite exp_ln in tangent; lra.
- assert (lowest : ln (/ 2 ^ 53) <= ln v) by (apply ln_le; lra).
  rewrite ln_Rinv, ln_pow, INR_IZR_INZ in lowest by lra; simpl in lowest.
  pose proof stored_ln2; lra.
Qed.

Lemma product_at_most a b x y : 0 <= a <= b -> x <= y -> 0 <= y -> a * x <= b * y.
Proof. nra. Qed.

Lemma inverse_is_near (total : double) : / 2 ^ 400 <= total <= 2 ^ 800 ->
  let inverse := true_divide (double_of 1 0) total in
  finite inverse /\ near u inverse (/ total) /\ / 2 ^ 800 <= / total <= 2 ^ 400.
Proof.
intros range inverse; evaluate (double_of 1 0).
assert (size : / 2 ^ 800 <= / total <= 2 ^ 400).
{ rewrite <- (Rinv_inv (2 ^ 400)); split; apply Rinv_le_contravar; lra. }
enough (finite inverse /\ near u inverse (/ total)) by tauto.
apply (near_result _ _ _ 0 _ (divide_result (double_of 1 0) total ltac:(easy) ltac:(lra)));
  [| |lra].
- replace (value (double_of 1 0)) with 1 by lra; unfold Rdiv; rewrite Rmult_1_l; apply near_itself.
- right; rewrite Rabs_pos_eq; lra.
Qed.

(* The bias is twice the wait's share [width/total], but for roundings and underflow. *)
Lemma bias_is_enough (two wait width inverse : double) share :
  finite two /\ value two = 2 -> finite wait -> finite width -> finite inverse ->
  / 2 ^ 1000 <= wait <= 2 ^ 406 -> 0 <= width <= 2 ^ 800 -> 0 <= inverse <= 2 ^ 401 ->
  0 <= share <= / 1024 -> share * (1 - u) <= width * inverse <= share * (1 + u) ->
  let bias := (wait * (two * width * inverse))%double in
  finite bias /\ 0 <= bias <= wait /\ wait * share <= 0.501 * bias + 0.001 * u * wait.
Proof.
intros [f_two is_two] f_wait f_width f_inverse wait_size width_size inverse_size small product bias.
negligible_beside 1; negligible_beside wait.
assert (underflow * inverse <= u / 65536) by (clear - inverse_size; unfold underflow; lra).
assert (0 <= wait) by lra; destruct wait_size as [_ wait_size], inverse_size as [inverse_size _].
destruct (positive_result _ _ (times_result _ _ f_two f_width)) as (f_doubled & ? & doubled);
  rewrite is_two in *; [lra|].
assert (scaled : 1.999 * share - u / 65536 <= (two * width)%double * inverse <= 0.01).
{ destruct doubled as [low high].
  apply (Rmult_le_compat_r inverse) in low, high; lra. }
destruct (positive_result _ _ (times_result _ _ f_doubled f_inverse)) as (f_ratio & ? & ratio);
  [split; [now apply Rmult_le_pos | lra]|].
assert (weighed : wait * (1.998 * share - u / 30000) <= wait * (two * width * inverse)%double
  <= wait * 0.02)
  by (split; apply Rmult_le_compat_l; lra).
destruct (positive_result _ _ (times_result _ _ f_wait f_ratio)) as (f_bias & ? & ?);
  [split; [apply Rmult_le_pos|]; lra|].
assert (0 <= wait * share) by now apply Rmult_le_pos.
unfold bias; repeat split; auto; lra.
Qed.

(* [ENS-2] [STEP-3] *)
Theorem wait_error gamma (v total width : double) lambda :
  finite v -> u <= v <= 1 - u -> 0 <= gamma <= / 4096 -> estimates gamma total width lambda ->
  let (wait, bias) := wait_of (log v) total width in
  stands_for (1.002 * gamma + 10.1 * u) 0.57 (2 ^ 406) wait bias (- ln v / lambda) /\
  / 2 ^ 1000 <= wait.
Proof.
intros fv inside small (f_total & f_width & range & narrow & close%Rabs_le_inv).
pose proof (negative_log_range v inside) as draw.
destruct (inverse_is_near total range) as (f_inverse & inverse_near & inverse_size).
destruct (logarithm_error v fv) as [f_log log_near]; [lra|].
destruct (opposite_value _ f_log) as [f_draw draw_is]; evaluate FUNCTION_ERROR.
assert (draw_near : near (8 * u) (- log v)%double (- ln v)).
{ replace (value FUNCTION_ERROR) with (8 * u) in log_near by lra.
  unfold near; rewrite draw_is; clear - log_near; split_Rabs; lra. }
unfold wait_of; set (inverse := true_divide _ total) in *.
set (ideal := - ln v * / total).
assert (ideal_size : u * / 2 ^ 800 <= ideal <= 53 * 2 ^ 400) by (split; apply Rmult_le_compat; lra).
destruct (near_result (10.01 * u) _ _ _ ideal (times_result _ _ f_draw f_inverse)
            (near_product _ _ _ _ _ _ draw_near inverse_near ltac:(lra))) as [f_wait wait_near];
  [right; rewrite Rabs_pos_eq; lra | lra |].
set (wait := (_ * inverse)%double) in *; apply near_positive in wait_near, inverse_near; try lra.
set (share := width * / total).
assert (share_size : 0 <= share <= / 1024)
  by (split; [apply Rdiv_le_0_compat | apply Rle_div_l]; lra).
match goal with |- context [(?c * width)%double] => set (two := c) end; evaluate two.
destruct (bias_is_enough two wait width inverse share) as (f_bias & bias_size & enough);
  auto; try split; auto; try lra;
  try (unfold share; rewrite Rmult_assoc; apply Rmult_le_compat_l; lra).
repeat split; auto; try lra.
assert (0 <= ideal /\ 0 < total) as [? positive] by lra; clear ideal_size inverse_size range.
(* The true wait differs from the ideal one by the relative error of the total. *)
set (off := gamma + 9 / 8 * share).
assert (true_wait : ideal * (1 - off) <= - ln v / lambda <= ideal * (1 + 1.0015 * off)).
{ assert (within : total * (1 - off) <= lambda <= total * (1 + off))
    by (replace (value width) with (share * total) in close
      by (unfold share; field; lra); unfold off; lra).
  assert (off_size : 0 <= off <= 0.0014) by (unfold off; lra).
  assert (0 < lambda)
    by (apply Rlt_le_trans with (total * (1 - off)); [apply Rmult_lt_0_compat|]; lra).
  replace (- ln v) with (ideal * total) by (unfold ideal; field; lra).
  unfold Rdiv; rewrite !Rmult_assoc; clearbody off.
  assert (0 <= off * off * total <= 0.0014 * off * total)
    by (clear - off_size positive; split; [|apply Rmult_le_compat_r]; nra).
  split; (apply Rmult_le_compat_l; [lra|]); [apply Rle_div_r | apply Rle_div_l]; auto;
    [apply Rle_trans with ((1 - off) * (total * (1 + off)))
    | apply Rle_trans with ((1 + 1.0015 * off) * (total * (1 - off)))];
    try (apply Rmult_le_compat_l; lra); lra. }
assert (0 <= ideal * off <= 1.0001 * wait * off)
  by (unfold off; split; [apply Rmult_le_pos | apply Rmult_le_compat_r]; lra).
assert (0 <= wait * gamma) by (apply Rmult_le_pos; lra).
unfold off in *; apply Rabs_le; lra.
Qed.

(* Adding two waits, and their biases, costs one more rounding. *)
Lemma waits_added relative weight limit wait bias exact wait' bias' exact' :
  0 <= relative <= / 1024 -> 0 <= weight <= 1 -> limit <= 2 ^ 1000 ->
  stands_for relative weight limit wait bias exact ->
  stands_for relative weight limit wait' bias' exact' ->
  stands_for (relative + 1.01 * u) (weight + 0.001) (4 * limit)
             (wait + wait')%double (bias + bias')%double (exact + exact').
Proof.
intros small light fits (fw & fb & ? & ? & first%Rabs_le_inv)
  (fw' & fb' & ? & ? & second%Rabs_le_inv).
destruct (positive_sum wait wait') as [? waits], (positive_sum bias bias') as [? biases]; auto;
  try lra.
repeat split; auto; try lra.
assert (relative * (wait + wait' - (wait + wait')%double) <= / 1024 * (u * (wait + wait')))
  by (apply product_at_most; lra).
assert (weight * (bias + bias' - (bias + bias')%double) <= 1 * (u * (bias + bias')))
  by (apply product_at_most; lra).
apply Rabs_le; lra.
Qed.

(* [waited gamma depth wait bias exact]: what the kernel adds to its clock, and the true time that
   it stands for. This is one wait, or a sum of waits in a tree of that depth. *)
Inductive waited (gamma : R) : nat -> double -> double -> R -> Prop :=
| OneWait (v total width : double) lambda :
    finite v -> u <= v <= 1 - u -> estimates gamma total width lambda ->
    waited gamma 0 (fst (wait_of (log v) total width)) (snd (wait_of (log v) total width)) (- ln v / lambda)
| GivenWait wait bias exact :
    stands_for (8 * u) (1 / 2) (2 ^ 406) wait bias exact -> / 2 ^ 1000 <= bias ->
    waited gamma 0 wait bias exact
| TwoWaits depth wait bias exact wait' bias' exact' :
    waited gamma depth wait bias exact -> waited gamma depth wait' bias' exact' ->
    waited gamma (S depth) (wait + wait')%double (bias + bias')%double (exact + exact').

Lemma stands_for_more relative weight limit relative' weight' limit' wait bias exact :
  stands_for relative weight limit wait bias exact ->
  relative <= relative' -> weight <= weight' -> limit <= limit' ->
  stands_for relative' weight' limit' wait bias exact.
Proof. intros (? & ? & ? & ? & ?) ? ? ?; repeat split; auto; nra. Qed.

Lemma waited_error gamma depth wait bias exact :
  0 <= gamma <= / 4096 -> (depth <= 4)%nat -> waited gamma depth wait bias exact ->
  stands_for (1.002 * gamma + 14.2 * u) 0.58 (2 ^ 414) wait bias exact.
Proof.
intros small shallow tree.
assert (levels : forall n, (n <= 4)%nat -> 0 <= INR n <= 4 /\ 4 ^ n <= 4 ^ 4).
{ intros n few; split; [|apply Rle_pow; lra || lia].
  apply le_INR in few; pose proof (pos_INR n); simpl in few; lra. }
apply (stands_for_more (1.002 * gamma + 10.1 * u + 1.01 * u * INR depth) (0.57 + 0.001 * INR depth)
                       (4 ^ depth * 2 ^ 406)); try (specialize (levels _ shallow); lra).
induction tree as [v total width lambda fv inside estimate | ? ? ? given _
  | depth ? ? ? ? ? ? _ first _ second].
- generalize (wait_error gamma v total width lambda fv inside small estimate).
  destruct wait_of; intros [error _]; apply (stands_for_more _ _ _ _ _ _ _ _ _ error); cbn [INR];
    lra.
- apply (stands_for_more _ _ _ _ _ _ _ _ _ given); cbn [INR]; lra.
- specialize (levels depth ltac:(lia)); rewrite S_INR; change (4 ^ S depth) with (4 * 4 ^ depth).
  eapply stands_for_more; [apply waits_added; [| | | apply first | apply second] | ..]; lia || lra.
Qed.

(* A wait or its bias is large enough that underflow in a margin cannot matter. *)
Lemma waited_is_visible gamma depth wait bias exact :
  0 <= gamma <= / 4096 -> (depth <= 4)%nat -> waited gamma depth wait bias exact ->
  / 2 ^ 1000 <= wait \/ / 2 ^ 1000 <= bias.
Proof.
intros small shallow tree; destruct (waited_error _ _ _ _ _ small shallow tree) as (fw & fb & _).
assert (grows : forall x y : double, finite (x + y)%double -> 0 <= y -> x <= (x + y)%double).
{ intros x y [_ ->]%plus_finite ?; rewrite <- (rounded_double x) at 1.
  apply rounded_monotone; lra. }
induction tree as [v total width lambda fv inside estimate
  | | ? wait bias ? wait' bias' ? _ IH other _].
- generalize (wait_error gamma v total width lambda fv inside small estimate).
  destruct wait_of; intros [_ ?]; now left.
- now right.
- apply waited_error in other as (_ & _ & [?%(grows wait _ fw) _] & [?%(grows bias _ fb) _] & _);
    [|easy | lia].
  apply plus_finite in fw as [[fw _] _], fb as [[fb _] _].
  destruct (IH ltac:(lia) fw fb); [left | right]; lra.
Qed.
