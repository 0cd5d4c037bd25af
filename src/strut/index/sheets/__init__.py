"""Turn rows of cells into typed tables. Cells stay as they were written, and a column's type says how to read them.

`layout` and `headers` find the tables among the rows, `column_types` reads their columns, and `totals` finds the rows that sum others.
"""
