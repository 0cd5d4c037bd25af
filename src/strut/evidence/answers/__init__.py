"""Read passages and write the answer to a question: with encoders alone, with a small model or with a large one."""
