(* What the kernel's operations mean in one lane, for the translated code in ShippedKernel.v.
   A double is Flocq's binary64, with infinities, NaNs and subnormal numbers. *)
From Coq Require Import Bool Reals ZArith List.
From Flocq Require Import Raux BinarySingleNaN Binary Bits.

Notation double := binary64.

(* The double nearest to mantissa * 2^exponent. *)
Definition double_of (mantissa exponent : Z) : double :=
  binary_normalize 53 1024 eq_refl eq_refl mode_NE mantissa exponent false.

(* An integer that meets a double is converted. Both languages add small integers exactly. *)
Definition of_integer (n : Z) : double := double_of n 0.
Coercion of_integer : Z >-> double.

Definition plus64 := b64_plus mode_NE.
Definition minus64 := b64_minus mode_NE.
Definition times64 := b64_mult mode_NE.
Definition true_divide := b64_div mode_NE.
Definition fma := b64_fma mode_NE.
Definition below64 x y := match b64_compare x y with Some Lt => true | _ => false end.
Definition at_most64 x y := match b64_compare x y with Some (Lt | Eq) => true | _ => false end.
Definition as_words := bits_of_b64.
Definition as_floats := b64_of_bits.

Declare Scope double_scope.
Delimit Scope double_scope with double.
Infix "+" := plus64 : double_scope.
Infix "-" := minus64 : double_scope.
Infix "*" := times64 : double_scope.
Notation "- x" := (b64_opp x) : double_scope.
Infix "<?" := below64 : double_scope.
Infix "<=?" := at_most64 : double_scope.

(* Python's fractions are exact. *)
Definition Fraction (x : double) : R := B2R 53 1024 x.
Arguments Fraction x%double.
Definition abs := Rabs.

Declare Scope fraction_scope.
Infix "+" := Rplus : fraction_scope.
Infix "-" := Rminus : fraction_scope.
Infix "*" := Rmult : fraction_scope.
Infix "<?" := Rlt_bool : fraction_scope.

(* A word is an integer from 0 to 2^64 - 1. The code only masks words and shifts them right. *)
Class Bitwise (A : Type) := { bit_and : A -> A -> A; bit_or : A -> A -> A }.
#[export] Instance on_flags : Bitwise bool := { bit_and := andb; bit_or := orb }.
#[export] Instance on_words : Bitwise Z := { bit_and := Z.land; bit_or := Z.lor }.

(* The types that the Python source names. A lane's memory gives a double for each row. *)
Notation int := Z (only parsing).
Notation float := double (only parsing).
Notation Clock := (double * double * double)%type (only parsing).
Notation Pair := (double * double)%type (only parsing).
Notation Floats := (Z -> double) (only parsing).
Record KernelPlan := { error : double; sums : Z; group_sums : Z }.

Definition everywhere (x : double) := x.
Definition lanes_of (flag : bool) := flag.
Definition load (memory : Floats) (row : Z) := memory row.
Definition item0 (clock : Clock) := fst (fst clock).
Definition item2 (clock : Clock) := snd clock.
Definition item (items : list double) (index : Z) := nth (Z.to_nat index) items (double_of 0 0).
Definition len (items : list double) := Z.of_nat (length items).
Definition range (start stop : Z) :=
  map (fun k => start + Z.of_nat k)%Z (seq 0 (Z.to_nat (stop - start))).
Definition for_each {A State} (items : list A) (first : State) (turn : A -> State -> State) :=
  fold_left (fun state each => turn each state) items first.
