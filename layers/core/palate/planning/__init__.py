"""Builds multi-day meal plans within daily nutrient bounds, and their shopping lists.

Read `planner` first: it creates, repairs and edits a plan. `meal_candidates` assigns a cost to each
dish from the recommender's ranking, and `solver` searches for a low-cost plan using
`day_combinations` and `linear_programs`.
"""
