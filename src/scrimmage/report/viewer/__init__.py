"""One page that shows stored runs, and opens from a file with no network."""

from scrimmage.report.viewer.page import write_page

__all__ = ["write_page"]
