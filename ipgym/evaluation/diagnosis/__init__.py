"""Walking a described policy, and finding the mistake in its description if it does not walk well."""
