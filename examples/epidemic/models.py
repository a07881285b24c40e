"""Two learned models of an epidemic: SIR with a network for its rate, and an LSTM."""

from __future__ import annotations

import numpy as np
import pandas as pd
import torch
from simulator import DAYS, INFECTIOUS, MEASURES, PERIODS, TOP, Stretches

import seasoned
from seasoned import Predictor, surrogates

RECOVERY = DAYS / INFECTIOUS  # In a fortnight.
NOW, BEFORE, AT_START = ([f"{measure} {when}" for measure in MEASURES] for when in ("now", "before", "at start"))


def lstm_inputs(start: Stretches, plans: np.ndarray) -> np.ndarray:
    """For each fortnight of each plan: how far each measure has moved since the start, and how things stood then."""
    known = np.c_[start.levels - TOP / 2, start.growth][:, None]
    return np.dstack([plans - start.levels[:, None], np.broadcast_to(known, (len(plans), PERIODS, len(TOP) + 1))])


def rate_inputs(start: Stretches, plans: np.ndarray) -> pd.DataFrame:
    """The same as rows, with the fortnight before, since effects come late. Plans may hold a solver's variables."""
    now = lstm_inputs(start, plans)
    before = np.hstack([np.zeros((len(plans), 1, len(TOP))), now[:, :-1, : len(TOP)]])
    rows = pd.DataFrame(np.vstack(np.dstack([before, now])), columns=[*BEFORE, *NOW, *AT_START, "growth"])
    return rows.assign(fortnight=rows.index % PERIODS)


def fit_rate(history: Stretches, steps: int, seed: int) -> Predictor:
    """A network of the rates that the history implies. It is told that no measure raises the rate."""
    left = 1 - (history.outcomes.cumsum(axis=1) - history.outcomes) / history.susceptible[:, None]
    rates = (np.diff(np.log(np.c_[history.cases, history.outcomes])) + RECOVERY) / left
    rows, monotone = rate_inputs(history, history.plans), dict.fromkeys(NOW + BEFORE, -1)
    return surrogates.informed(rows, rates, monotone=monotone, units=(8,), steps=steps, seed=seed)


def sir_cases(rate: Predictor, start: Stretches, plans: np.ndarray) -> np.ndarray:
    """The cases of all eight weeks. In a fortnight they grow by exp(rate * share still susceptible - recovery)."""
    cases, total = start.cases, 0
    for rates in rate.predict(rate_inputs(start, plans)).reshape(-1, PERIODS).T:
        cases = cases * np.exp(rates * (1 - total / start.susceptible) - RECOVERY)
        total = total + cases
    return total


class Lstm(torch.nn.Module):
    """After each fortnight, the logarithm of the cases so far over those of the fortnight before the start."""

    def __init__(self, units: int = 5) -> None:
        super().__init__()
        self.cells = torch.nn.LSTM(2 * len(TOP) + 1, units, batch_first=True)
        self.head = torch.nn.Linear(units, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.cells(x)[0])[..., 0].cumsum(1)


def fit_lstm(history: Stretches, steps: int, seed: int) -> Predictor:
    torch.manual_seed(seed)
    x = torch.tensor(lstm_inputs(history, history.plans)).float()
    y = torch.tensor(np.log(history.outcomes.cumsum(axis=1) / history.cases[:, None])).float()
    lstm = Lstm()
    optimizer = torch.optim.Adam(lstm.parameters(), 0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for batch in torch.randint(len(x), (steps, 256)):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(lstm(x[batch]), y[batch]).backward()
        optimizer.step()
        schedule.step()
    return seasoned.as_predictor(lstm, shape=(1, *x.shape[1:]))


def lstm_cases(lstm: Predictor, start: Stretches, plans: np.ndarray) -> np.ndarray:
    return start.cases * np.exp(lstm.predict(lstm_inputs(start, plans).reshape(len(plans), -1))[:, -1])
