"""Document stores and blob stores, each with an AWS and a local implementation."""
