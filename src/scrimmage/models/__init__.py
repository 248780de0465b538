"""Who answers a team's model requests."""
