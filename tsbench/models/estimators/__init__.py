"""Models without gradient steps: rules, closed forms, trees and pretrained weights. One a file."""
