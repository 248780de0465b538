"""The ways in which a prompt asks for its reply to be written, each known by its wording."""
