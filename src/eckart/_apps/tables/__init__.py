"""Tables: principal components with a report, the estimators, denoising and completion."""
