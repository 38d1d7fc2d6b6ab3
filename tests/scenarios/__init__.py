"""Labelled jobs on which `ranktop why` is scored. See docs/scenarios.md."""
