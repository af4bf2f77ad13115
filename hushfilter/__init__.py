"""A live SMS spam filter that carriers train together without showing each other a message."""
