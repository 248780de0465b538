"""The providers' protocols, read into and written from one neutral form. Pure."""
