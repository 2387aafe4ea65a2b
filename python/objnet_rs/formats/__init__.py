"""Results as files: our own format, those of other tools, drawings and the report."""
