"""I/O: the log in its Kafka and embedded forms, the state store, and files."""
