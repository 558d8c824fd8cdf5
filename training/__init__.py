"""Code that builds the bundled models. It is not installed."""
