"""Services, the steps that drive them, and snapshots of their workspaces."""
