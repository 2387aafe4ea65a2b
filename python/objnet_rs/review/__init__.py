"""`objnet review`: a local page on which a result is named and corrected."""
