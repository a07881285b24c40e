"""Security-constrained unit commitment in Pyomo. Nothing here knows of Seasoned."""

import numpy as np
import pyomo.environ as pyo
from power_system import EMERGENCY, RESERVE, Day, System


def commitment(system: System, day: Day) -> pyo.ConcreteModel:
    units, load = system.units, day.loads.sum(axis=0)
    width = (units.maximum - units.minimum) / units.prices.shape[1]
    ramp = np.maximum(units.ramp, units.minimum)

    m = pyo.ConcreteModel("commitment")
    m.G, m.T = pyo.RangeSet(0, len(units.bus) - 1), pyo.RangeSet(0, len(load) - 1)
    m.later, m.S = pyo.RangeSet(1, len(load) - 1), pyo.RangeSet(0, units.prices.shape[1] - 1)
    m.on = pyo.Var(m.G, m.T, within=pyo.Binary)
    m.start = pyo.Var(m.G, m.later, within=pyo.Binary)
    m.stop = pyo.Var(m.G, m.later, within=pyo.Binary)
    m.output = pyo.Var(m.G, m.T, bounds=lambda m, g, t: (0, units.maximum[g]))
    m.segment = pyo.Var(m.G, m.T, m.S, bounds=lambda m, g, t, s: (0, width[g]))
    m.cost = pyo.Objective(
        expr=sum(day.fuel[g] * units.running_cost[g] * m.on[g, t] for g, t in m.on)
        + sum(day.fuel[g] * units.start_cost[g] * m.start[g, t] for g, t in m.start)
        + sum(day.fuel[g] * units.prices[g, s] * m.segment[g, t, s] for g, t, s in m.segment)
    )

    @m.Constraint(m.T)
    def balance(m, t):
        return sum(m.output[:, t]) == load[t]

    @m.Constraint(m.T)
    def reserve(m, t):
        return sum(units.maximum[g] * m.on[g, t] for g in m.G) >= (1 + RESERVE) * load[t]

    @m.Constraint(m.G, m.T)
    def cost_curve(m, g, t):
        return m.output[g, t] - units.minimum[g] * m.on[g, t] - sum(m.segment[g, t, s] for s in m.S) == 0

    @m.Constraint(m.G, m.T, m.S)
    def segment_limit(m, g, t, s):
        return m.segment[g, t, s] - width[g] * m.on[g, t] <= 0

    @m.Constraint(m.G, m.later)
    def switch(m, g, t):
        return m.on[g, t] - m.on[g, t - 1] - m.start[g, t] + m.stop[g, t] == 0

    @m.Constraint(m.G, m.later)
    def up_time(m, g, t):
        return sum(m.start[g, k] for k in range(max(t - units.up_time[g], 0) + 1, t + 1)) - m.on[g, t] <= 0

    @m.Constraint(m.G, m.later)
    def down_time(m, g, t):
        return sum(m.stop[g, k] for k in range(max(t - units.down_time[g], 0) + 1, t + 1)) + m.on[g, t] <= 1

    @m.Constraint(m.G, m.later)
    def ramp_up(m, g, t):
        return m.output[g, t] - m.output[g, t - 1] - ramp[g] * m.on[g, t] <= 0

    @m.Constraint(m.G, m.later)
    def ramp_down(m, g, t):
        return m.output[g, t - 1] - m.output[g, t] - ramp[g] * m.on[g, t - 1] <= 0

    factors, limits = monitored_flows(system)
    by_unit, drawn = factors[:, units.bus].tolist(), factors @ day.loads
    outputs = [list(m.output[:, t]) for t in m.T]

    @m.Constraint(range(len(limits)), m.T)
    def line_limit(m, row, t):
        flow = pyo.quicksum(share * output for share, output in zip(by_unit[row], outputs[t], strict=True) if share)
        return drawn[row, t] - limits[row], flow, drawn[row, t] + limits[row]

    return m


def monitored_flows(system: System) -> tuple[np.ndarray, np.ndarray]:
    """Shift factors by bus, and a limit, for each line as it is and after each outage that could overload it."""
    usual, rating, lost = system.grid.shift_factors(), system.rating, system.outages
    transfer = np.subtract(*usual.T[system.grid.ends.T]).T
    taken_over = transfer[:, lost] / (1 - transfer[lost, lost])  # By each line, of the flow on each lost one.
    taken_over[lost, range(len(lost))] = 0
    # While both lines keep their usual ratings, the other pairs cannot reach the emergency one.
    line, outage = np.nonzero(np.abs(taken_over) * rating[lost] > (EMERGENCY - 1) * rating[:, None])
    factors = np.vstack([usual, usual[line] + taken_over[line, outage, None] * usual[lost][outage]]).round(8)
    moved = factors[:, system.units.bus].any(axis=1)  # No unit can change the other flows.
    return factors[moved], np.append(rating, EMERGENCY * rating[line])[moved]
