"""Run folders, of this format and of earlier ones. Nothing here imports torch."""
