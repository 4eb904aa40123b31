"""What the statistical forecasters share. Arrays are [T, N]: N series side by side, NaN where missing."""
