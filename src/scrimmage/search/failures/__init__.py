"""From a failed run to a finding: whether the team is to blame, the least that brings it about, and its story."""
