"""Backbones, which are trained by gradient steps. One a file."""
