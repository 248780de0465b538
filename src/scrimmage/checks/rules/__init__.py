"""The built-in rules. Every module here is loaded, so a function marked `@rule` needs no other mention."""
