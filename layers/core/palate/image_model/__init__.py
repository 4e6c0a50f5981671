"""Infers from a photo's embedding whether it is food, its labels, taste vector and nutrition.

Read `model` first: `FoodDist` applies the food filter and the label classifier. `projection` maps a
photo to a catalog's taste space, and `nutrition` estimates amounts from similar dishes. The
embedding itself is computed by `palate_vision`.
"""
