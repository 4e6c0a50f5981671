"""Selects dishes by nutrition goals, detects implausible amounts and defines presets.

Read `goals` first: `choose_pool` is the recommender's goal step. `plausibility` runs when a dish is
analyzed, and `presets` lists restrictions from public guidelines.
"""
