"""`explore`: tries the orders and the faults of a scenario as it is written."""
