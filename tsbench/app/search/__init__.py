"""`hydra/sweeper=search`."""

TRIAL = "trial"  # the hydra.job.name of a job that is one trial of a search
