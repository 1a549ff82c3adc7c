"""Who an answer names, in what order and tone, and whom it cites. Texts in, arrays out; no files."""
