"""The skills of generalized biped walking control: layers over the `coros` walker."""
