"""Language models (`llm`), small `encoders`, the Decision Plane (`decisions`), and model downloads (`hub`).

Import from the modules themselves, so that a search loads the embedder and nothing else.
"""
