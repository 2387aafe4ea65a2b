"""Finding identical objects: `discover`, `find`, `match` and their stages."""
