"""OpenTelemetry spans in and out. docs/reference/traces.md says what is read."""
