"""One file for each model: its call, its result, and how that is saved."""
