"""Whether answers are right: Strut beside plain retrieve-and-answer by the same model.

`cases` reads the labelled questions, `sides` puts them to Strut and to the `plain` baseline, `scoring` judges a reply,
and `report` makes the tables. Replies are stored and scored later, so a corrected label needs no new run.

The questions in `tuning.jsonl` and `held-out.jsonl` are model-labelled, and were written before Strut was run on them.
`corpora.toml` says what they are about. Whoever tunes Strut should not read the held-out file.
"""
