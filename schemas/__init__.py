"""Every record, file format and setting, as typed and versioned structs."""
