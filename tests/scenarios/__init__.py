"""Labelled jobs on which `ranktop why` is scored. See docs/internals/scenarios.md."""
