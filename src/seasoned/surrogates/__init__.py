"""From a table or a simulator to a decision that holds in the real system."""

from seasoned.surrogates.algebra import Algebraic, algebraic
from seasoned.surrogates.campaign import Finding
from seasoned.surrogates.chance import conformal, distribution, probability, quantile, scenarios, votes
from seasoned.surrogates.curves import additive
from seasoned.surrogates.designs import factorial, latin_hypercube
from seasoned.surrogates.exploring import Exploration, explore
from seasoned.surrogates.knowledge import informed
from seasoned.surrogates.limits import Limit
from seasoned.surrogates.prescribing import prescribe
from seasoned.surrogates.prescription import Decision, Prescription
from seasoned.surrogates.refining import refine
from seasoned.surrogates.regions import trust_region
from seasoned.surrogates.searching import search
from seasoned.surrogates.simulator import Simulator
from seasoned.surrogates.space import Space
from seasoned.surrogates.trust import TrustRegion

__all__ = [
    "Algebraic",
    "Decision",
    "Exploration",
    "Finding",
    "Limit",
    "Prescription",
    "Simulator",
    "Space",
    "TrustRegion",
    "additive",
    "algebraic",
    "conformal",
    "distribution",
    "explore",
    "factorial",
    "informed",
    "latin_hypercube",
    "prescribe",
    "probability",
    "quantile",
    "refine",
    "scenarios",
    "search",
    "trust_region",
    "votes",
]
