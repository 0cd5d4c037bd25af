"""Language models (`llm`), the embedded one (`local`), small `encoders`, `decisions`, and downloads (`hub`).

Import from the modules themselves, so that a search loads the embedder and nothing else.
"""
