"""The requests that Scrimmage sends: `direct` and `proxied` carry them, and `retry` says when to send one again."""
