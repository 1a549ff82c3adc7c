"""The steps by which `askagain.score.mentions` decides that a stretch of text names a brand."""
