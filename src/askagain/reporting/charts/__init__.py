"""Records as charts. Importing any module here loads matplotlib."""
