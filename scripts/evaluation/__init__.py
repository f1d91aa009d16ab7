"""What scripts/eval runs."""
