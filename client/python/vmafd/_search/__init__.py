"""The search for the cheapest quality setting that reaches a target."""
