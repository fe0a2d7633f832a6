"""What mathematics says about a game. Nothing here simulates agents."""
