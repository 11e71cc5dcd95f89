"""The symmle command."""
