"""The model plane: language models behind one `gateway`, the `router` that picks among them, and their `providers`;
the Decision Plane (`decisions`); the `embedder`; and the `download` of weights.

Import from the modules themselves: a search needs the embedder, and should not pay for loading the rest.
"""
