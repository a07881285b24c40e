"""Seeded generators of problem families."""

from seasoned.families.auctions import Auctions
from seasoned.families.data_centre import DataCentre
from seasoned.families.facility_location import FacilityLocation
from seasoned.families.family import Family
from seasoned.families.forest import Forest
from seasoned.families.grid import Grid, Units
from seasoned.families.independent_set import IndependentSet
from seasoned.families.set_cover import SetCover
from seasoned.families.unit_commitment import UnitCommitment

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (SetCover, Auctions, IndependentSet, FacilityLocation, UnitCommitment, DataCentre, Forest)
}

__all__ = [
    "FAMILIES",
    "Auctions",
    "DataCentre",
    "FacilityLocation",
    "Family",
    "Forest",
    "Grid",
    "IndependentSet",
    "SetCover",
    "UnitCommitment",
    "Units",
]
