"""Faulty parts for the compiled simulator that need no quirk: formulas, grids and crashes."""

import ast
import os
import re
import time

import numpy as np

from tests.catalogue.simulator import mass_action, stated_rate


def rewritten(template, applies=lambda channel, number: True):
    """Each rate is put into a template, in which {0} is the right formula."""

    def rate(channel, number, species):
        right = stated_rate(channel, number, species)
        return template.format(f"({right})") if applies(channel, number) else right

    return rate


def one_channel(position, factor):
    return rewritten(f"{factor} * {{0}}", lambda channel, number: number == position)


def of_order(least, template):
    return rewritten(template, lambda channel, number: sum(channel.reactants) >= least)


def wrong_ways(ways, least=2):
    """Mass action counts the ways wrongly, where `least` or more of a species are consumed."""

    def rate(channel, number, species):
        if channel.constant is None or max(channel.reactants) < least:
            return stated_rate(channel, number, species)
        amount = max(channel.reactants)
        factorial = float(np.prod(np.arange(1.0, amount + 1)))
        return mass_action(channel, species, ways.replace("{factorial}", repr(factorial)))

    return rate


def literal(rewrite):
    """Literal formulas are rewritten, and mass action is left alone."""

    def rate(channel, number, species):
        right = stated_rate(channel, number, species)
        return rewrite(right, channel, species) if channel.constant is None else right

    return rate


def square_as_falling(formula, channel, species):
    return re.sub(r"^([^+]*\b(\w+)) \* \2$", r"\1 * (\2 - 1)", formula)


def guessed_mass_action(formula, channel, species):
    """Keeps a product's leading number, and takes the rest from the reactants."""
    if match := re.fullmatch(r"([\d.e+-]+)( \* [A-Za-z]\w*)+", formula):
        pairs = zip(species, channel.reactants, strict=True)
        return " * ".join([match[1], *(name for name, amount in pairs for _ in range(amount))])
    return formula


def whole_exponents(formula, channel, species):
    return re.sub(r", (\d+)\.\d+\)", r", \1)", formula) if "pow(" in formula else formula


def in_integers(operator, template):
    """The template replaces one operator, wherever C would see two integer operands."""

    def visit(node):
        """The text, and whether its type is an integer."""
        match node:
            case ast.BinOp(left, used, right):
                (left, is_left_whole), (right, is_right_whole) = visit(left), visit(right)
                is_whole = is_left_whole and is_right_whole
                if is_whole and isinstance(used, operator):
                    return template.format(left, right), True
                sign = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}[type(used)]
                return f"({left} {sign} {right})", is_whole and sign != "/"
            case ast.Call(ast.Name(name), operands):
                return f"{name}({', '.join(visit(each)[0] for each in operands)})", False
        is_whole = isinstance(node, ast.Name) or type(getattr(node, "value", None)) is int
        return f"({ast.unparse(node)})", is_whole

    return literal(lambda formula, *_: visit(ast.parse(formula, mode="eval").body)[0])


def counts_first(bits, is_literal):
    """The counts in a product are multiplied as integers, ahead of its constant."""

    def rate(channel, number, species):
        right = stated_rate(channel, number, species)
        match = re.fullmatch(r"([\d.e+-]+) \* ([A-Za-z]\w*(?: \* [A-Za-z]\w*)+)", right)
        if match and (channel.constant is None) == is_literal:
            return f"{match[1]} * unsigned({match[2]}, {bits})"
        return right

    return rate


def six_decimals(channel, number, species):
    """As when numbers are written into generated code with %f."""
    right = stated_rate(channel, number, species)
    return re.sub(r"(?<![\w.])\d[\d.]*(e[+-]?\d+)?", lambda match: f"{float(match[0]):f}", right)


def reactants_only(reads, channel, number):
    return {species for species in reads if channel.reactants[species]}


def separate_runs(simulator, model, times, runs, seed):
    """Each grid time has the right law, but in a run of its own."""
    samples = simulator.draw_samples(model, times, runs, seed)
    generator = np.random.default_rng(seed)
    for point in range(len(times)):
        samples[:, point] = samples[generator.permutation(runs), point]
    return samples


def on_times(move):
    """The states are taken at other times than those asked for."""
    return lambda simulator, model, times, *rest: simulator.draw_samples(model, move(times), *rest)


def interpolated(most_points):
    """A fine grid is filled in from a coarser one, by straight lines."""

    def samples(simulator, model, times, runs, seed):
        if len(times) <= most_points:
            return simulator.draw_samples(model, times, runs, seed)
        coarse = simulator.draw_samples(model, np.linspace(0, times[-1], most_points), runs, seed)
        places = np.linspace(0, most_points - 1, len(times))
        below = np.minimum(places.astype(int), most_points - 2)
        share = (places - below)[:, None]
        return np.rint(coarse[:, below] + share * (coarse[:, below + 1] - coarse[:, below]))

    return samples


def afterwards(edit):
    """The array of right samples is edited."""
    return lambda simulator, *request: edit(simulator.draw_samples(*request))


def sorted_runs(samples):
    return samples[np.argsort(samples[:, -1, 0], kind="stable")]


def without_idle_runs(samples):
    """Runs in which nothing happened are replaced by others."""
    is_idle = (samples == samples[:, :1]).all(axis=(1, 2))
    busy = np.flatnonzero(~is_idle)
    if len(busy):
        samples[is_idle] = samples[np.random.default_rng(0).choice(busy, is_idle.sum())]
    return samples


def renamed(**statuses):
    return lambda status: statuses.get(status.partition("-")[0], status)


def crash():
    os._exit(1)


def hang():
    time.sleep(3600)
