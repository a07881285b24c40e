"""Small random XCSP3 instances of many kinds of constraint, each with its answer by enumeration."""

import itertools
import math
import operator
import random

import numpy as np

COUNT = 5
RELATIONS = {name: getattr(operator, name) for name in ("lt", "le", "ge", "gt", "eq", "ne")}
ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
ARITHMETIC["dist"] = lambda a, b: abs(a - b)
LOGIC = {"and": np.logical_and, "or": np.logical_or, "xor": np.not_equal, "iff": np.equal, "imp": np.less_equal}


def tag(name, **children):
    parts = (f"<{child}> {words(text)} </{child}>" for child, text in children.items())
    return f"<{name}>{''.join(parts)}</{name}>"


def words(items):
    return items if isinstance(items, str) else " ".join(map(str, items))


class Maker:
    """Each kind of constraint gives its text, and which of all `points` satisfy it."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        values = rng.choice([range(2), range(3), range(4), range(-2, 5)])
        self.domains = [sorted(rng.sample(values, min(rng.randint(2, 4), len(values)))) for _ in range(COUNT)]
        self.points = np.array(list(itertools.product(*self.domains)))

    def scope(self, least=2, most=4):
        chosen = self.rng.sample(range(COUNT), self.rng.randint(least, most))
        return [f"x{index}" for index in chosen], self.points[:, chosen]

    def numbers(self, count, low, high):
        return [self.rng.randint(low, high) for _ in range(count)]

    def compared(self, name, values, /, **children):
        relation, (names, others) = self.rng.choice(list(RELATIONS)), self.scope(1, 1)
        side = text = int(self.rng.choice(values))
        if self.rng.random() < 0.4 and names[0] not in words(map(words, children.values())):
            side, text = others[:, 0], names[0]
        return tag(name, **children, condition=f"({relation},{text})"), RELATIONS[relation](values, side)

    def term(self, depth):
        if not depth or self.rng.random() < 0.3:
            names, x = self.scope(1, 1)
            return names[0], x[:, 0]
        name, (first, a) = self.rng.choice([*ARITHMETIC, "abs", "if"]), self.term(depth - 1)
        second, b = self.term(depth - 1) if self.rng.random() < 0.6 else [self.rng.randint(-2, 3)] * 2
        if name == "abs":
            return f"abs({first})", abs(a)
        if name == "if":
            text, holds = self.predicate(0)
            return f"if({text},{first},{second})", np.where(holds, a, b)
        return f"{name}({first},{second})", ARITHMETIC[name](a, b)

    def predicate(self, depth):
        if depth and self.rng.random() < 0.6:
            name, (first, a), (second, b) = self.rng.choice(list(LOGIC)), *map(self.predicate, [depth - 1] * 2)
            return f"{name}({first},{second})", LOGIC[name](a, b)
        name, (first, a) = self.rng.choice(list(RELATIONS)), self.term(depth)
        second, b = self.term(depth) if self.rng.random() < 0.5 else [int(self.rng.choice(a))] * 2
        return f"{name}({first},{second})", RELATIONS[name](a, b)

    def intension(self):
        text, holds = self.predicate(self.rng.randint(0, 2))
        return f"<intension> {text} </intension>", holds

    def table(self):
        (names, x), positive = self.scope(2, 3), self.rng.random() < 0.7
        rows = x[self.numbers(self.rng.randint(1, 9), 0, len(x) - 1)].astype(object)
        for place in np.ndindex(rows.shape):
            rows[place] = self.rng.choices([rows[place], "*", 9], [10, 2 * positive, 0.3 * bool(place[0])])[0]
        listed = ((x[:, None] == rows) | (rows == "*")).all(axis=2).any(axis=1)
        text = "".join(f"({','.join(map(str, row))})" for row in rows)
        return tag("extension", list=names, **{"supports" if positive else "conflicts": text}), listed == positive

    def all_different(self):
        (names, x), excepted = self.scope(2, 3), {"except": [0]} if self.rng.random() < 0.4 else {}
        apart = [(a != b) | (bool(excepted) & (a == 0)) for a, b in itertools.combinations(x.T, 2)]
        return tag("allDifferent", list=names, **excepted), np.all(apart, axis=0)

    def ordered(self):
        (names, x), name = self.scope(2, 3), self.rng.choice(["lt", "le", "ge", "gt"])
        lengths = self.numbers(len(names) - 1, -1, 1)
        holds = RELATIONS[name](x[:, :-1] + lengths, x[:, 1:]).all(axis=1)
        return tag("ordered", list=names, lengths=lengths, operator=name), holds

    def lex(self):
        (names, x), name = self.scope(4, 4), self.rng.choice(["lt", "le", "ge", "gt"])
        lists = f"<list> {words(names[:2])} </list><list> {words(names[2:])} </list>"
        holds = RELATIONS[name](x[:, :2] @ [100, 1], x[:, 2:] @ [100, 1])
        return f"<lex>{lists}<operator> {name} </operator></lex>", holds

    def sum(self):
        names, x = self.scope()
        weights = self.rng.choices([1, 1, 2, 3, -1, -2], k=len(names))
        return self.compared("sum", x @ weights, list=names, coeffs=weights)

    def count(self):
        names, x = self.scope()
        values = sorted(set(self.numbers(self.rng.randint(1, 2), 0, 2)))
        return self.compared("count", np.isin(x, values).sum(axis=1), list=names, values=values)

    def summary(self):
        (names, x), name = self.scope(), self.rng.choice(list(SUMMARIES))
        return self.compared(name, SUMMARIES[name](x), list=names)

    def cardinality(self):
        (names, x), lows = self.scope(3), self.numbers(2, 0, 1)
        counts = np.column_stack([(x == value).sum(axis=1) - low for value, low in enumerate(lows)])
        occurs = [f"{low}..{low + 1}" for low in lows]
        return tag("cardinality", list=names, values=[0, 1], occurs=occurs), np.isin(counts, [0, 1]).all(axis=1)

    def element(self):
        (index, value, *names), x = self.scope(4, 5)
        cells = x[:, 2:]
        if self.rng.random() < 0.5:
            cells = np.tile(names := self.numbers(4, 0, 3), (len(x), 1))
        holds = ((x[:, :1] == np.arange(len(names))) & (cells == x[:, 1:2])).any(axis=1)
        return tag("element", list=names, index=index, value=value), holds

    def packing(self):
        names, x = self.scope(2, 3)
        lengths, heights = self.numbers(len(names), 1, 2), self.numbers(len(names), 1, 2)
        busy = (x[:, None] <= x[..., None]) & (x[..., None] < (x + lengths)[:, None])
        if self.rng.random() < 0.5:
            return tag("noOverlap", origins=names, lengths=lengths), busy.sum(axis=2).max(axis=1) == 1
        text = tag("cumulative", origins=names, lengths=lengths, heights=heights, condition="(le,3)")
        return text, (busy @ heights).max(axis=1) <= 3

    def objective(self, sense):
        (names, x), kind = self.scope(3, 5), self.rng.choice(["sum"] * 5 + ["term", *SUMMARIES])
        if kind == "term":
            text, values = self.term(self.rng.randint(0, 2))
            return f"<{sense}> {text} </{sense}>", values
        weights = {"coeffs": self.rng.choices([1, 2, 5, -1, -3], k=len(names))} if kind == "sum" else {}
        values = x @ weights["coeffs"] if weights else SUMMARIES[kind](x)
        return tag(sense, list=names, **weights).replace(">", f' type="{kind}">', 1), values


SUMMARIES = {
    "minimum": lambda x: x.min(axis=1),
    "maximum": lambda x: x.max(axis=1),
    "nValues": lambda x: 1 + np.count_nonzero(np.diff(np.sort(x)), axis=1),
}
KINDS = ["intension"] * 4 + ["table"] * 3 + ["summary", "sum"] * 2
KINDS += ["all_different", "ordered", "lex", "count", "cardinality", "element", "packing"]


def small_instance(seed):
    """The text, and the right status and objective."""
    maker = Maker(seed)
    sense = maker.rng.choice(["minimize", "maximize", "minimize", "maximize", ""])
    rules, holds = zip(
        *(getattr(maker, kind)() for kind in maker.rng.sample(KINDS, maker.rng.randint(1, 4))), strict=True
    )
    goal, values = maker.objective(sense or "minimize")
    variables = "".join(f'<var id="x{index}"> {words(domain)} </var>' for index, domain in enumerate(maker.domains))
    lines = [f"<variables>{variables}</variables>", "<constraints>", *rules, "</constraints>"]
    lines += [f"<objectives>{goal}</objectives>"] * bool(sense)
    text = "\n".join([f'<instance format="XCSP3" type="{"COP" if sense else "CSP"}">', *lines, "</instance>\n"])
    best = (max if sense == "maximize" else min)(values[np.all(holds, axis=0)].tolist(), default=math.nan)
    return text, ("infeasible", None) if math.isnan(best) else ("optimal", best) if sense else ("feasible", None)
