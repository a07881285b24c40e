"""The generators, and the reader of MATPOWER cases. Each family's usual size is its default."""

from pathlib import Path

import numpy as np

from door_cases import Call, Door, door
from seasoned import families


def instance(kind: type, unit: str, small: int, usual: int, growth: str = "") -> Door:
    @door(f"{kind.__name__}.instance", unit, small, usual, growth)
    def prepare(size: int, folder: Path) -> Call:
        kind(**{unit: small}).instance(0)  # Imports are not timed.
        return lambda: kind(**{unit: size}).instance(1)

    return prepare


set_cover = instance(families.SetCover, "columns", 100, 1000)
auctions = instance(families.Auctions, "bids", 50, 500)
independent_set = instance(families.IndependentSet, "nodes", 50, 500)
facility_location = instance(families.FacilityLocation, "customers", 10, 100)
unit_commitment = instance(families.UnitCommitment, "hours", 4, 24)
data_centre = instance(families.DataCentre, "services", 100, 1300, growth="a column for each service on each machine")
forest = instance(families.Forest, "parcels", 100, 1200)


@door("UnitCommitment (case)", "buses", 14, 300)
def case(size: int, folder: Path) -> Call:
    """A ring of buses, with a generator on every fifth."""
    buses = np.arange(1, size + 1)
    tables = {
        "bus": [f"{bus} 1 50 0 0 0 1 1 0 230 1 1.1 0.9" for bus in buses],
        "gen": [f"{bus} 0 0 0 0 1 100 1 400 0" for bus in buses[::5]],
        "branch": [f"{bus} {bus % size + 1} 0 0.1 0 300 0 0 0 0 1" for bus in buses],
        "gencost": ["2 0 0 3 0.01 10 400" for _ in buses[::5]],
    }
    (folder / "ring.m").write_text("".join("\n".join([f"mpc.{name} = [", *tables[name], "];\n"]) for name in tables))
    families.UnitCommitment(buses=5)
    return lambda: families.UnitCommitment(case=folder / "ring.m", hours=1)


@door("seasoned generate", "models", 2, 20)
def generate(size: int, folder: Path) -> Call:
    return ["generate", "set-cover", "-o", "past", "--count", str(size)]
