(* What Python's operations on integers mean, for the translated code in ShippedEnclosures.v.

   Z.div and Z.shiftr round down, as // and >> do. Where Python raises an error (a division by 0,
   a negative shift) Coq gives some number, so a theorem holds whenever Python gives a result. *)
From Coq Require Import Bool ZArith Lia.
Local Open Scope Z_scope.

Notation int := Z (only parsing).
Notation Enclosure := (Z * Z * Z)%type (only parsing).

Coercion Z.b2z : bool >-> Z.

Definition nonzero (n : Z) : bool := negb (n =? 0).
Definition divmod (a b : Z) : Z * Z := (a / b, a mod b).
Definition bit_length (n : Z) : Z := if n =? 0 then 0 else Z.log2 (Z.abs n) + 1.

Definition item0 {A} (triple : A * A * A) : A := fst (fst triple).
Definition item1 {A} (triple : A * A * A) : A := snd (fst triple).
Definition item2 {A} (triple : A * A * A) : A := snd triple.

Class Equality (A : Type) := equal : A -> A -> bool.
#[export] Instance equal_integers : Equality Z := Z.eqb.
#[export] Instance equal_triples : Equality (Z * Z * Z) :=
  fun a b => (item0 a =? item0 b) && (item1 a =? item1 b) && (item2 a =? item2 b).

(* None stands for a loop that needs more turns than its fuel. *)
Notation "'let?' ' pattern := attempt 'in' rest" :=
  (match attempt with Some pattern => rest | None => None end)
  (at level 200, pattern pattern, only parsing).

Fixpoint while {State} (fuel : nat) (goes_on : State -> bool)
    (turn : State -> option State) state :=
  if goes_on state then
    match fuel, turn state with S less, Some next => while less goes_on turn next | _, _ => None end
  else Some state.

(* Unlike [injection], this does not unfold the arithmetic inside. *)
Lemma some_equal {A} (a b : A) : Some a = Some b -> a = b.
Proof. congruence. Qed.

Lemma while_invariant {State} (invariant : State -> Prop) fuel goes_on turn first last :
  while fuel goes_on turn first = Some last ->
  invariant first ->
  (forall state next, invariant state -> turn state = Some next -> invariant next) ->
  invariant last /\ goes_on last = false.
Proof.
intros ends holds kept; revert first ends holds.
induction fuel as [|fuel IH]; intros first; simpl; destruct (goes_on first) eqn:test;
  try discriminate; try (intros [= <-]; now split).
destruct (turn first) as [next|] eqn:step; [eauto | discriminate].
Qed.

Lemma bit_length_bounds n :
  0 < n -> 0 < bit_length n /\ 2 ^ (bit_length n - 1) <= n < 2 ^ bit_length n.
Proof.
intros positive; unfold bit_length; destruct (Z.eqb_spec n 0); [lia|].
rewrite Z.abs_eq, Z.add_simpl_r by lia.
pose proof (Z.log2_spec n positive); pose proof (Z.log2_nonneg n); unfold Z.succ in *; lia.
Qed.

Lemma bit_length_monotone m n : 0 < m <= n -> bit_length m <= bit_length n.
Proof.
intros order; unfold bit_length; destruct (Z.eqb_spec m 0), (Z.eqb_spec n 0); try lia.
apply Z.add_le_mono_r, Z.log2_le_mono; lia.
Qed.
