"""`python -m benchmarks.speed`: only a batch's gap to the bare physics and its serial share, in a minute."""

from benchmarks.speed.stepping import batch_table

print(batch_table(seconds=25).text())
