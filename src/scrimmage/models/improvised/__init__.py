"""Replies that are made up from the request alone."""
