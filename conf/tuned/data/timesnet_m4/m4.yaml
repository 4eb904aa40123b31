# @package _global_
dataset: {group: yearly}
