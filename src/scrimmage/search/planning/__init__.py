"""Which order or fault to try next, and which have been tried."""
