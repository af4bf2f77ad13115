"""Keys, masks, noise and the rules of a round: pure maths, no I/O."""
