"""Contract tests: names that clients, scripts, stored data and AWS resources depend on."""
