"""The classifier: ordered rules that name the one thing that limits a design."""
