"""What happens inside a kernel: loops, stalls, source lines and estimates."""
