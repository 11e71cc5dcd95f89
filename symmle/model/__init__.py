"""From readings and options to a Model. Knows nothing of estimation."""
