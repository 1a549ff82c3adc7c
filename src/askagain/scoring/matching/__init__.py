"""The steps by which `askagain.scoring.mentions` decides that a stretch of text names a brand."""
