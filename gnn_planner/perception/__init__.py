"""What a robot believes about the map."""
