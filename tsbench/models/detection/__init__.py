"""The parts of the novelty detector: plain functions of arrays."""
