"""Users' arrays, grids and lists of assignments, read as cells of whole numbers and written back.

`batches` takes examples through the steps: `sources` opens them, `recognising` tells their layout, `sheets` finds
their cells, `surveying` lists the values, and `coding` numbers them. A `Layout` writes plans in the same form.
"""
