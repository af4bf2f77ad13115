"""Features, counts and the classifier: pure maths, no I/O."""
