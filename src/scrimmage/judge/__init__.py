"""A model's opinion of claims and reviews. It adds labels, and changes no verdict and no metric."""
