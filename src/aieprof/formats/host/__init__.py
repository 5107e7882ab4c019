"""What XRT records around the array: host and PL traces, totals, time stamps and layer timers."""
