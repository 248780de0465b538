"""Pure decisions: which fault fires, and which held reply goes next."""
