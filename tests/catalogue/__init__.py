"""Faulty simulators that the kit must catch, and correct ones that it must pass.

All are one simulator, which shares no code with ssaref's engine, built to different designs.
"""
