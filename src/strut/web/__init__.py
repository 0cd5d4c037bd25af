"""`strut serve`: one local process that keeps models warm, watches the indexed folders and serves the page.

The `guard` stands before everything. The page, in `static`, calls the `api`, which starts `jobs` and returns `views`
of the journal and the index. The `pulse` tells the page when to ask again.
"""
