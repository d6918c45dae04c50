"""The results of an evaluation: their types, files and merging."""
