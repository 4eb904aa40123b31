"""Files to arrays. Nothing here knows a model."""
