"""Agents as rows in arrays: whom they meet, what they earn, and what they carry with them."""
