"""What a robot computes in one step: ranking, shield and escape."""
