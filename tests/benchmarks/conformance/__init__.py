"""The figures of the conformance kit: python -m tests.benchmarks.conformance --help"""
