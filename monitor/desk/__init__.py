"""What a desk takes away from the store: the tip sheet and the exports."""
