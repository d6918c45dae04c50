"""The loops that run policies, and the statistics and reports made from them."""
