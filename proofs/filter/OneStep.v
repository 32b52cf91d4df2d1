(* Every theorem's hypotheses can be met. This follows one step of a model with two channels:
   a product 6·3/3, and a formula whose value 2 is only known to lie in [2, 2 + 2^-40]. *)
From Coq Require Import Reals ZArith List Lia Lra.
From Flocq Require Import Raux.
From Ssaref.filter Require Import Doubles ShippedKernel Rounding Logarithm Uniforms Sums Rates.
From Ssaref.filter Require Import Wait Clock Margins Pick GridSide Pairs FineSums FineClock.
Import ListNotations.
Local Open Scope R_scope.

Definition zero := double_of 0 0.
Definition one := double_of 1 0.
Definition third := true_divide one (double_of 3 0).
Definition least := double_of 2 0.
Definition most := raised_top (double_of (2 ^ 41 + 1) (-40)).
Definition half := double_of 1 (-1).

Definition rates := [Rate 6 6 6; Rate (least * 1) (2 * 1) (most * 1)].
Definition first_sum := (of_integer 6 * of_integer 3 * third)%double.
Definition total := (first_sum + most * one)%double.
Definition width := fma (most - least)%double one zero.
Definition plan := {| error := relative_error 4; sums := 0; group_sums := 3 |}.

Example a_logarithm : Rabs (log half - ln half) <= FUNCTION_ERROR * Rabs (ln half).
Proof. evaluate half; apply logarithm_error; [easy | lra]. Qed.

Example a_uniform : u <= uniform 0 <= 1 - u.
Proof. now apply uniform_is_exact. Qed.

Example an_interval :
  usable_top most /\ 0 <= least <= most /\ is_narrow (Rate (least * 1) (2 * 1) (most * 1)).
Proof.
evaluate least; evaluate (double_of (2 ^ 41 + 1) (-40)).
apply accepted_interval_is_narrow; auto; lra.
Qed.

Lemma one_is_stored : stores one 1.
Proof. evaluate one; repeat split; auto; rewrite ?(rounded_whole 1) by easy; lra. Qed.

Lemma a_count n : (0 <= n < 9)%Z -> factors 0 n (IZR n).
Proof. intros; destruct (integer_value n); [|apply Count]; auto; lia. Qed.

Lemma a_third (x : double) exact : finite x /\ value x = exact /\ 0 <= exact <= 1 ->
  let share := true_divide x (double_of 3 0) in finite share /\ value share = rounded (exact / 3).
Proof.
intros (? & <- & ?); evaluate (double_of 3 0); assert (three : value (double_of 3 0) = 3) by lra.
replace (x / 3) with (x / double_of 3 0) by now rewrite three.
apply divide_result; rewrite ?three; [easy | lra | apply Rabs_le; lra].
Qed.

Example a_product : summed 3 first_sum 6.
Proof.
replace 6 with (6 * 3 * (1 / 3)) by lra; apply (Term 1).
- apply Counts; [apply (Factors 0 0); now try apply a_count | lra].
- evaluate one; destruct (a_third one 1); repeat split; auto; lra.
Qed.

Example two_rates : added_up 4 rates total width.
Proof.
destruct an_interval as (usable & order & narrow); evaluate zero; evaluate least.
repeat split; try easy.
- constructor; [unfold is_narrow, gap; cbn [bottom true_rate top]; lra | now constructor].
- replace (sum_of top rates) with (6 + most * 1) by (cbn [sum_of fold_right rates top]; ring).
  apply (Added 3); [apply a_product | apply (AtMost 2); [|easy]].
  apply (Term 0); [now apply Top | apply one_is_stored].
- replace (sum_of gap rates) with ((most - least) * 1 + 0)
    by (unfold gap; cbn [sum_of fold_right rates top bottom]; ring).
  apply (AtMost 3); [|easy]. apply (Fused 1 _ _ _ _ _ _) with (m := 2%Z); try easy;
    [now apply Gap | apply one_is_stored | apply (AtMost 0); [apply Nothing; auto; lra | easy]].
Qed.

Example a_total : estimates (gamma_of 4) total width (sum_of true_rate rates).
Proof. apply total_error; [apply two_rates | now vm_compute]. Qed.

Example an_absorbing_state : added_up 0 [Rate 0 0 0] zero zero /\ finite zero /\ value zero = 0.
Proof.
evaluate zero; assert (nothing : summed 0 zero 0) by (apply Nothing; auto; lra).
repeat split; try easy; try lra; unfold gap; cbn [sum_of fold_right top bottom];
  rewrite ?Rminus_0_r, ?Rplus_0_r.
- repeat constructor; unfold gap; cbn [bottom true_rate top]; lra.
- exact nothing.
- now apply (AtMost 0).
Qed.

Definition low := fst (threshold plan half total width).
Definition high := snd (threshold plan half total width).

Lemma first_is_partial : is_partial_sum 4 rates 1 first_sum.
Proof.
apply (AtMost 3); [cbn [firstn rates sum_of fold_right top]; rewrite Rplus_0_r;
  apply a_product | easy].
Qed.

Example a_search : picks rates half 0.
Proof.
evaluate half; evaluate zero.
apply (search_is_exact plan 4 rates total width half low high) with zero first_sum;
  [reflexivity | apply two_rates | now vm_compute | easy | lra | apply surjective_pairing
  | apply (AtMost 0); [apply Nothing; auto; lra | easy] | apply first_is_partial | now vm_compute].
Qed.

Example a_scan : exists channel, picks rates half channel.
Proof.
evaluate half; set (memory := fun row => if (row =? 1)%Z then first_sum else total).
destruct (scan_is_exact plan 4 rates total width half low high)
  with memory (fst (scan plan memory low high))
  as (channel & _ & ?);
  [reflexivity | apply two_rates | now vm_compute | easy | lra | apply surjective_pairing
    | reflexivity | | | now exists channel].
- intros [|[|j]] within; [apply first_is_partial | apply two_rates | simpl in within; lia].
- apply injective_projections; [reflexivity | now vm_compute].
Qed.

(* The wait is ln(2)/8, which is before the grid time 1/2. *)
Example a_time : 0 + - ln half / sum_of true_rate rates < half.
Proof.
evaluate half; evaluate zero; assert (is_zero : value zero = 0) by lra.
set (start := fun _ : Z => zero); set (wait := wait_of (log half) total width).
assert (run : ran (gamma_of 4) (0 + 1) (clock_after start (fst wait) (snd wait))
  (0 + - ln half / sum_of true_rate rates)).
{ apply Advanced with O; [| lia | apply OneWait; [easy | lra | apply a_total]].
  apply Started; auto; repeat split; auto; unfold start; try apply Rabs_le; lra. }
assert (early : is_early plan (fun _ => half) (clock_after start (fst wait) (snd wait)) = true)
  by now vm_compute.
destruct clock_after as [[time carry] bias].
apply (grid_side_is_exact plan) with (memory := fun _ => half) (due := half) in run as [before _];
  [exact (before early) | lia | reflexivity | lia |].
split; [easy | now rewrite rounded_double].
Qed.

(* Python finds that an exact wait of 1/3 from the start ends before 1/2. *)
Example a_handed_over_time : 0 + 1 / 3 < 1 / 2.
Proof.
evaluate zero; evaluate (relative_error 4); evaluate (zero + UNDERFLOW)%double.
destruct (handed_over_side_is_exact 4 0 zero zero zero 0 (1 / 3) (1 / 3) (1 / 2)) as [before _];
  [lia | lia | | split; [|apply Rabs_le]; lra | | apply before; lra].
- apply Started; repeat split; auto; try apply Rabs_le; lra.
- apply Rlt_bool_true; change Fraction with value; unfold abs.
  fill_in (relative_error 4); rewrite Rabs_left; lra.
Qed.

(* The same step on the fine clock. *)

Definition third_pair := (third, true_divide (double_of 1 (-54)) (double_of 3 0)).
Definition first_term :=
  multiply (multiply (of_integer 6, nought) (of_integer 3, nought)) third_pair.
Definition second_term := multiply (multiply (least, nought) (of_integer 1, nought)) (one, nought).
Definition fine_time :=
  add_pairs (nought, nought) (fine_wait half (add_pairs first_term second_term)).

Lemma double_splits (x : double) exact : finite x -> value x = exact -> splits (x, nought) exact.
Proof.
intros ? <-; repeat split; cbn [fst snd]; auto; [now rewrite rounded_double|].
now rewrite Rminus_diag_eq, rounded_zero.
Qed.

Example a_fine_total : fine_total 4 (add_pairs first_term second_term) (sum_of true_rate rates).
Proof.
exists 0%Z, 1%Z, first_term, (6 * 3 * (1 / 3)), 1%Z, second_term, (2 * 1).
cbn [sum_of fold_right rates true_rate].
split; [|split; [|split; [easy | split; [reflexivity | lra]]]]; apply OneTerm.
- apply (FineProduct (0 + 1));
    [apply FineFactor; try apply FineCount; now try apply a_count | lra | | lra].
  evaluate one; evaluate (double_of 1 (-54)); evaluate third.
  destruct (a_third one 1); [split; [assumption | lra]|].
  destruct (a_third (double_of 1 (-54)) (/ 2 ^ 54)) as [? rest]; [split; [assumption | lra]|].
  repeat split; try assumption; unfold third_pair; cbn [fst snd].
  rewrite rest; f_equal; lra.
- evaluate least; evaluate one; destruct (double_splits least 2) as (? & ? & _ & ?); [easy | lra |].
  apply FineFormula; [| now apply a_count | apply double_splits; [easy | lra] | lra].
  repeat split; auto; cbn [fst]; lra.
Qed.

(* The wait ln(2)/8 is before a grid time that agrees with it to 24 digits. *)
Example a_near_tie : - ln half / sum_of true_rate rates < 0.08664339756999316367715402.
Proof.
evaluate half; destruct nought_value.
assert (run : lane_ran 4 (0 + 1) fine_time (0 + - ln half / sum_of true_rate rates)).
{ apply FineWait with total width; [| assumption | lra | apply a_fine_total | apply a_total].
  apply FineStart; [now apply double_splits | lra]. }
rewrite (surjective_pairing fine_time) in run.
pose proof (OneMoreLane 4 1 _ _ _ _ _ _ _ (NoLane 4 1) run ltac:(lia)) as lanes.
evaluate (fst fine_time); evaluate (snd fine_time).
evaluate (fine_error (relative_error 4) 1); evaluate (nought + UNDERFLOW)%double.
apply fine_grid_side_is_exact with (cut := 0) (wait := 0) (mark := 0.08664339756999316367715402)
  in lanes as [before _]; [lra | lia .. | split; [|apply Rabs_le]; lra |].
apply Rlt_bool_true; change Fraction with value; unfold abs.
fill_in (fine_error (relative_error 4) 1); rewrite Rabs_left; lra.
Qed.
