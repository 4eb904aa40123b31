"""Tables and pictures. Nothing here imports torch."""
