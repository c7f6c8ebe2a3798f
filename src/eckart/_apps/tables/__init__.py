"""Tables: the estimators, denoising and completion, and the way from a file to a report."""
