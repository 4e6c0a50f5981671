"""How well each quiz engine finds dishes that a diner likes, on real or simulated people."""
