"""Status dumps and hang messages."""
