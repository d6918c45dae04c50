"""The results of an evaluation or a sweep: their types, text tables, files and merging."""
