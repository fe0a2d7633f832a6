"""How a strategy is revised. Each rule is defined once, for agents and theory alike."""
