# One value per cell, trained with the loss of the task.
_target_: tsbench.models.heads.point.PointHead
