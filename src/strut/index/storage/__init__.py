"""The databases of the index, and loading documents and passages from them."""
