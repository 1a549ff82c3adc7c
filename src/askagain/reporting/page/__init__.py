"""The one page for a client: findings in, HTML out."""
