"""A script that turns the workbook on standard input into JSON, within the memory and time that its size warrants.

Calamine allocates a sheet's whole rectangle, copies a shared text into each cell, and aborts when memory runs out.
What a file says of its own size may be false, so only a process of its own, with limits, makes that safe.
"""

import contextlib
import io
import json
import resource
import sys
import unicodedata
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

LEAST_BYTES, BYTES_PER_BYTE = 1 << 30, 100
LEAST_SECONDS, SECONDS_PER_BYTE = 5, 4e-6


def sheets(content: bytes, cells_left: int) -> Iterator[dict[str, Any]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        try:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # An OpenDocument file.
            sheet, merged = book.get_sheet_by_name(about.name), []
        if (cells_left := cells_left - (sheet.total_height + 1) * (sheet.total_width + 1)) < 0:
            raise MemoryError
        rows = [list(map(shown, row)) for row in sheet.to_python(skip_empty_area=False)]
        for (top, left), (bottom, right) in merged:
            if left == right and rows and left < len(rows[0]):  # A label for several rows. Across, it is a title.
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        yield {"name": about.name, "rows": rows}


def shown(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return unicodedata.normalize("NFC", str(value)).strip()


if __name__ == "__main__":
    content = sys.stdin.buffer.read()
    limits = {
        resource.RLIMIT_AS: LEAST_BYTES + BYTES_PER_BYTE * len(content),
        resource.RLIMIT_CPU: round(LEAST_SECONDS + SECONDS_PER_BYTE * len(content)),
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError):  # A stricter limit is in force already.
            resource.setrlimit(kind, (limit, limit))
    sys.stdout.write(json.dumps(list(sheets(content, int(sys.argv[1])))))
