"""The way into a final render: compositor wiring, our engines, rendered masks and baking."""
