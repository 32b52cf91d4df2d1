"""Matches the clauses of spec/ with the code, tests and proofs that cite them."""
