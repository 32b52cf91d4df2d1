"""The arithmetics in which a formula can be evaluated, apart from the exact one."""
