"""Language models behind one `gateway`, their `providers`, the `embedder`, and the `download` of weights.

Import from the modules themselves: a search needs the embedder, and should not pay for loading the rest.
"""
