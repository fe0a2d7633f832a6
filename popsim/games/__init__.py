"""What is played: two-player games and group games."""
