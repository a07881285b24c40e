"""A rule set: what every learner returns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal, get_type_hints

from seasoned import storage, tables
from seasoned.acquisition import saving
from seasoned.acquisition.examples import sources
from seasoned.acquisition.examples.coding import Example, code
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.sheets import read_sheet
from seasoned.acquisition.examples.surveying import array_of
from seasoned.acquisition.language import Evidence, Frame, Rule, Span
from seasoned.acquisition.language.frame import as_shape
from seasoned.acquisition.language.resizing import resized_frame, resized_rule
from seasoned.acquisition.language.statements import Statement, as_rule, as_rules
from seasoned.acquisition.solving import planning
from seasoned.acquisition.violations import Violation, offences, violations, write_marked
from seasoned.arguments import check_seconds, check_whole
from seasoned.errors import InputError
from seasoned.phrases import counted

KIND, FORMAT = "rules", 2  # Format 1 has no habits.
KEEP: Any = object()

Status = Literal["learned", "open", "converged", "collapsed", "stopped", "proved", "edited"]
Wishes = Mapping[Statement, float] | Iterable[Statement]


@dataclass(frozen=True, repr=False)
class Rules:
    """A set of rules, which prints in words. They are numbered from 1, and each change returns a new set.

    Attributes:
        doubtful: Rules that hold in the examples, perhaps by chance. They are not enforced.
        habits: Limits that no example exceeds. They reject no table, but a cautious plan keeps within them.
        status: How the learning ended, such as "learned", "proved", "stopped" or "collapsed".
        notes: What else the learner has to say.
        questions: How many were asked.
    """

    frame: Frame
    rules: tuple[Rule, ...]
    layout: Layout = field(default_factory=Layout)
    doubtful: tuple[Rule, ...] = ()
    status: Status = "learned"
    notes: tuple[str, ...] = ()
    questions: int = 0
    any_size: bool = False
    habits: tuple[Rule, ...] = ()

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __repr__(self) -> str:
        return f"<Rules: {counted(len(self), 'rule')} on {counted(self.frame.size, 'cell')}, {self.status}>"

    def __str__(self) -> str:
        lines = []
        for number, rule in enumerate((*self.rules, *self.doubtful), 1):
            if number == len(self) + 1:
                lines.append("Not enforced, since they may hold by chance:")
            cost = "" if rule.weight is None else f" Soft: each breach costs {rule.weight:.3g}."
            lines += [f"{number:3}. {rule.words(self.frame)}.{cost}", f"     ({rule.evidence})"]
        if self.habits:
            limits = counted(len(self.habits), "limit")
            lines.append(f"Plans also keep within {limits} that no example exceeds, where they can.")
        return "\n".join([*lines, *self.notes]) or "No rules."

    @property
    def proved(self) -> bool:
        """Whether all rules of the language that fit the answers or examples have the same solutions as these."""
        return self.status in ("proved", "converged")

    @property
    def confirmed(self) -> list[Rule]:
        """The rules of which answers have settled every part."""
        return [rule for rule in self if rule.evidence.basis == "confirmed"]

    @property
    def generalised(self) -> list[Rule]:
        """The rules that are guessed from some of their parts."""
        return [rule for rule in self if rule.evidence.basis == "generalised"]

    def accepts(self, example: Any) -> bool:
        """Whether a table breaks no hard rule. Masked cells are open, and break nothing."""
        rules, read = self.read(example)
        return not (read.sheet.clashes or any(offences(rules.rules, rules.frame, read, hard=True)))

    def violations(self, example: Any) -> list[Violation]:
        """One for each group of a table's cells that breaks a hard rule."""
        rules, read = self.read(example)
        return violations(rules.rules, rules.frame, read)

    def cost(self, example: Any) -> float:
        """The sum of the weights of a table's breaches of soft rules."""
        rules, read = self.read(example)
        return sum(self.rule(number).weight or 0 for number, _ in offences(rules.rules, rules.frame, read, hard=False))

    def mark(self, example: Any, path: storage.PathLike) -> list[Violation]:
        """Copy a table to the workbook `path`, with its offending cells coloured and explained, and return those."""
        source = sources.one(example)
        found = self.violations(source)
        write_marked(source, self.layout, found, path)
        return found

    def solve(self, given: Any = None, **options: Any) -> Any:
        """One plan, in the form of the examples. The arguments and errors are those of `each_plan`."""
        return next(self.each_plan(given, **options))

    def plans(self, count: int, given: Any = None, **options: Any) -> list[Any]:
        """`count` different plans, or all that there are. The other arguments are those of `each_plan`."""
        return list(islice(self.each_plan(given, **options), check_whole(count, "count")))

    def each_plan(
        self,
        given: Any = None,
        *,
        wishes: Wishes = (),
        cautious: bool | None = None,
        seed: int = 0,
        time_limit: float | None = 120,
    ) -> Iterator[Any]:
        """Different plans that obey the hard rules, the cheapest first, until there are no more.

        Args:
            given: A partly filled table, whose open cells are masked, empty or a question mark.
            wishes: Comparisons such as `"[Ann, Mon] != Night"`, in the labels of `given`. Each that a plan misses
                costs 1, or its value in a dict.
            cautious: Keep within the `habits` where that is possible. It is the default unless some rule is soft.
            seed: Another gives other plans.
            time_limit: Seconds for each plan, or None.

        Raises:
            NoPlanError: No plan exists.
            SolverError: None was found in time.
        """
        if time_limit is not None:
            check_seconds(time_limit, "time limit", None)
        seed = check_whole(seed, "seed")
        rules, frame, fixed = self, self.frame, {}
        if given is not None:
            rules, read = self.read(given, partial=True)
            frame, fixed = read.frame, read.given
            read.sheet.refuse_clashes(frame)
        if isinstance(wishes, Mapping):
            soft = [replace(as_rule(wish, frame), weight=_weight(cost)) for wish, cost in wishes.items()]
        else:
            soft = [replace(rule, weight=1.0) for rule in as_rules(wishes, frame)]
        if cautious is None:
            cautious = not any(rule.weight for rule in rules)
        found = planning.plans(frame, [*rules, *soft], fixed, seed, time_limit, rules.habits if cautious else ())
        return (self.layout.write(frame, x) for x in found)

    def read(self, example: Any, partial: bool = False) -> tuple[Rules, Example]:
        """These rules at a table's size, and the table as numbered cells. In a `partial` one, empty cells are open."""
        source, rules = sources.one(example), self
        if self.any_size:
            parts = read_sheet(self.layout, source).parts
            rules = self.resized({a.name: parts[a.name].shape for a in self.frame.arrays if a.name in parts})
        return rules, code(source, self.layout, rules.frame, partial)

    def to_cpmpy(self) -> tuple[Any, Any]:
        """A CPMpy model and its array of variables, or its arrays by name. Labels are numbered from 0, in order."""
        from seasoned.acquisition.solving.export import Export

        export = Export(self.frame, self.rules)
        return export.model, self.frame.named(export.arrays)

    def rule(self, number: int) -> Rule:
        """The rule, enforced or doubtful, that is printed with this number."""
        if not (isinstance(number, Integral) and 1 <= number <= len(self) + len(self.doubtful)):
            raise InputError(f"There is no rule {number!r}. Choose from 1 to {len(self) + len(self.doubtful)}.")
        return (*self.rules, *self.doubtful)[number - 1]

    def drop(self, *numbers: int) -> Rules:
        """Without the rules that have these numbers, and without the habits that would stand in for them."""
        return self._changed({number: None for number in numbers if self.rule(number)})

    def edit(
        self, number: int, *, low: int | None = KEEP, high: int | None = KEEP, weight: float | None = KEEP
    ) -> Rules:
        """Move a rule's limits, or make it soft with a weight. None removes either. It enforces a doubtful rule."""
        rule = self.rule(number)
        limits: dict[str, Any] = {name: side for name, side in (("low", low), ("high", high)) if side is not KEEP}
        if refused := [name for name in limits if name not in rule.measure.sides]:
            raise InputError(f"Rule {number} has no {refused[0]} limit to move. Drop it, or give it a weight.")
        moved = {name: side for name, side in limits.items() if side is not None}
        if not all(isinstance(side, Integral) and abs(int(side)) < 2**48 for side in moved.values()):
            raise InputError(f"The limits of rule {number} count whole things. Give whole numbers of up to 14 digits.")
        span = replace(rule.span, **limits)
        if span.low is not None and span.high is not None and span.low > span.high:
            raise InputError(f"Rule {number} would ask for {span.low} to {span.high}. Move its other limit too.")
        weight = rule.weight if weight is KEEP else None if weight is None else _weight(weight)
        edited = self._changed({number: replace(rule, span=span, weight=weight, evidence=Evidence())})
        if rule.is_domain and moved and not (array := self.frame.arrays[rule.owner(self.frame)]).labels:
            # Plans draw on the array's own values, which must follow.
            domain = Span.common([replace(array.domain, **moved)])
            return replace(edited, frame=self.frame.changed(rule.owner(self.frame), domain=domain))
        return edited

    def add(self, *statements: Statement) -> Rules:
        """With more rules, each a comparison such as `"[Ann, Mon] != N"` or `((0, 1), "<", (0, 2))`."""
        added = tuple(as_rule(statement, self.frame) for statement in statements)
        return replace(self._changed({}), rules=self.rules + added)

    def _changed(self, changes: dict[int, Rule | None]) -> Rules:
        numbered = list(enumerate((*self.rules, *self.doubtful), 1))
        rules = (changes.get(number, rule) for number, rule in numbered if number <= len(self) or number in changes)
        doubtful = tuple(rule for number, rule in numbered[len(self) :] if number not in changes)
        # A habit on the same subject would hold plans to the old limit.
        subjects = {(rule.scope.whole, rule.measure) for rule in map(self.rule, changes)}
        habits = tuple(habit for habit in self.habits if (habit.scope.whole, habit.measure) not in subjects)
        kept = tuple(filter(None, rules))
        return replace(self, rules=kept, doubtful=doubtful, habits=habits, status="edited", notes=())

    def renamed(self, names: Mapping[str, str]) -> Rules:
        """With other labels for some rows or columns, by their old ones, as when a promoted club takes a place."""
        new = {tables.folded(old): str(name) for old, name in names.items()}
        first = self.frame.arrays[0]
        known = {tables.folded(tick) for axis in first.ticks for tick in axis}
        if unknown := [old for old in names if tables.folded(old) not in known]:
            raise InputError(f"No row or column is labelled {unknown[0]!r}. Use the labels of the first example.")
        ticks = tuple(tuple(new.get(tables.folded(tick), tick) for tick in axis) for axis in first.ticks)
        if any(len(set(after)) < len(set(before)) for before, after in zip(first.ticks, ticks, strict=True)):
            raise InputError("Two rows or columns would have the same label. Give each its own.")
        return replace(self, frame=self.frame.changed(0, ticks=ticks))

    def resized(self, shape: Any, values: Iterable[Any] | None = None) -> Rules:
        """The same rules for another `shape`, or for shapes by name, and if given, for other `values`."""
        shapes = shape if isinstance(shape, Mapping) else {self.frame.arrays[0].name: shape}
        if unknown := shapes.keys() - {array.name for array in self.frame.arrays}:
            raise InputError(f"No array is named {min(unknown)!r}. Use the names of the examples.")
        frame = resized_frame(self.frame, [as_shape(shapes.get(a.name, a.shape)) for a in self.frame.arrays])
        if values is not None:
            other = array_of(values, ())
            if list(map(tables.folded, other.labels)) != list(map(tables.folded, frame.arrays[0].labels)):
                raise InputError("Only values that are numbers can be changed. Leave them out, or learn again.")
            frame = frame.changed(0, domain=other.domain)
        if frame == self.frame:
            return self
        rules = tuple(resized_rule(rule, self.frame, frame) for rule in self)
        return replace(self, frame=frame, rules=rules, doubtful=(), habits=(), status="edited", notes=())

    def save(self, path: storage.PathLike) -> None:
        """Write the rules to a file that `seasoned.load` opens."""
        storage.save(path, KIND, FORMAT, {part.name: saving.encode(getattr(self, part.name)) for part in fields(self)})

    @classmethod
    def load(cls, path: storage.PathLike) -> Rules:
        """Open a file that `save` wrote."""

        def build(content: dict[str, Any]) -> Rules:
            content = {"habits": [], **content}
            rules = cls(**{name: saving.decode(content[name], kind) for name, kind in get_type_hints(cls).items()})
            saving.check_fit((*rules.rules, *rules.doubtful, *rules.habits), rules.frame, rules.layout)
            return rules

        return storage.load(path, KIND, FORMAT, build)


def _weight(cost: Any) -> float:
    if not (isinstance(cost, Real) and math.isfinite(cost)):
        raise InputError(f"{cost!r} is no weight. Give a finite number.")
    return float(cost)
