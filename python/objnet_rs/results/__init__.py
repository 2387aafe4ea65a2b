"""`Discovery` and `Network`, and what can be done with them afterwards."""
