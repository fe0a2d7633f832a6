"""What each kind of law is given, and what it must provide."""
