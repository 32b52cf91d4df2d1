"""Faulty simulators that the kit must catch, and correct ones that it must pass.

faults.py and correct.py list them, and aims.py gives the case that catches each fault. An entry's
design is a variant of one of two simulators, neither of which shares code with ssaref's engines:

- simulator.py is compiled, so it is fast enough for every mode;
- interpreted.py is plain Python, so any part of it is easy to replace, but it offers only replay.
"""
