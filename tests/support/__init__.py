"""The harness of the integration tests; docs/testing.md shows its use."""
