"""Named features of MIP, CNF and XCSP3 instances, with what they cost. None depends on names or on order."""

from typing import TYPE_CHECKING

from seasoned.lazy import on_first_use

if TYPE_CHECKING:
    from seasoned.features.extracting import GROUPS, Extractor, Features, feature_tables

__all__ = ["GROUPS", "Extractor", "Features", "feature_tables"]

# A solve imports this package for its hashes, and needs none of these.
__getattr__ = on_first_use(__name__, {"extracting": __all__})
