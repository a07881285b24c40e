"""Reads a table in Weka's ARFF format, in its dense form."""

from __future__ import annotations

import io
import re
from pathlib import Path

import pandas as pd

from seasoned.errors import InputError
from seasoned.storage import read_text

MOST_MEBIBYTES = 1024
ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute[ \t]+(?:'(.*?)'|"(.*?)"|([^\s{]+))[ \t]*(\S*)""")
COMMENT, DATA = re.compile(r"(?m)^[ \t]*%.*"), re.compile(r"(?im)^[ \t]*@data\b.*")


def read_arff(path: Path) -> pd.DataFrame:
    """The first column names the rows, so it stays text whatever its type."""
    header, *data = DATA.split(COMMENT.sub("", read_text(path, MOST_MEBIBYTES)), maxsplit=1)
    attributes = [("".join(spellings), kind.lower()) for *spellings, kind in ATTRIBUTE.findall(header)]
    if not (attributes and data and data[0].strip()):
        raise InputError(f"{path}: it lacks its @ATTRIBUTE lines, or @DATA with rows below it. Restore the file.")
    names = [name for name, _ in attributes]
    numeric = [kind in ("numeric", "real", "integer") for _, kind in attributes]
    try:
        table = pd.read_csv(
            io.BytesIO(re.sub(r"(?m)\?[ \t]+(?=,|$)", "?", data[0]).encode()),
            header=None,
            dtype={place: float if number and place else str for place, number in enumerate(numeric)},
            quotechar="'" if re.search(r"[\n,][ \t]*'", data[0]) else '"',
            skipinitialspace=True,
            na_values=["?", "NA", "NaN", "nan"],
            keep_default_na=False,
        )
        if table.shape[1] != len(names) or len(set(names)) < len(names):
            raise ValueError(f"{table.shape[1]} values stand under {len(set(names))} names")
        if table.iloc[:, -1].eq("").any():
            raise ValueError("a row is cut short")
    except ValueError as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: its rows do not fit its attributes ({cause}). Restore the file.") from None
    stripped = {place: column.str.strip() for place, column in table.select_dtypes(exclude="number").items()}
    return pd.DataFrame({name: stripped.get(place, table[place]) for place, name in enumerate(names)})
