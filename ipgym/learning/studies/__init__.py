"""Many runs: variants times seeds, trained, evaluated and compared."""
