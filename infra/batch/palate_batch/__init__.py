"""Jobs too heavy for a Lambda function: reading files, and building catalogs and models."""
