# @package _global_
# No recipe: the defaults of the task.
