"""Each provider, through its official SDK."""
