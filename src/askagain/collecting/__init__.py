"""Study files, providers, the runner and the store. The only code that calls a model."""
