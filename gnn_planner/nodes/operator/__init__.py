"""The nodes behind the commands that talk to a running fleet."""
