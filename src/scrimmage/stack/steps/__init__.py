"""The driver: carries out a scenario's `setup`, `steps` and `teardown`."""
