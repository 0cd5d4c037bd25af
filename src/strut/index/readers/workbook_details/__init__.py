"""What the library for workbooks leaves out: number formats, errors, formulas with no saved value, and some merged cells.

`details` says what they mean, and each other module finds them in one kind of file.
"""
