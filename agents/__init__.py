"""Party, aggregator and filter, and what runs them."""
