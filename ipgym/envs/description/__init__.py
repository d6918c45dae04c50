"""Policy descriptions: the file that states what an outside network observes, and what its actions mean."""
