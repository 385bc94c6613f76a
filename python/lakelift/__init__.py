"""Find the columns in a directory of files that help to predict yours."""

from typing import TYPE_CHECKING

from lakelift._hooks import Candidate
from lakelift._lake import Lake
from lakelift._native import InputError
from lakelift._native import version as __version__
from lakelift._recipe import Recipe
from lakelift._results import Catalog, Discovery, Result, TableResult

__all__ = [
    "Candidate",
    "Catalog",
    "Discovery",
    "InputError",
    "Lake",
    "Recipe",
    "Result",
    "TableResult",
    "__version__",
]

if TYPE_CHECKING:
    from lakelift._augmenter import Augmenter as Augmenter
else:

    def __getattr__(name: str) -> object:
        # scikit-learn is optional, and takes a second to import.
        if name != "Augmenter":
            raise AttributeError(f"module 'lakelift' has no attribute {name!r}")
        from lakelift._augmenter import Augmenter

        return Augmenter
