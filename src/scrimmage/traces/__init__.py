"""OpenTelemetry spans in and out. docs/traces.md says what is read."""
