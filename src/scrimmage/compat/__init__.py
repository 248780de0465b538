"""Other projects' formats and terms. The core reaches them only at the points that pyproject.toml lists."""
