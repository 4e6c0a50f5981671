"""Builds venue menus, determines what they serve at a given time, and indexes venues by location.

Read `availability` first: it turns a stored menu into a `DishTable` for the recommender. `listing`
and `menu` define the data, `menu_builder` analyzes a menu's own dishes, and `observations` and
`spatial_index` support finding nearby venues.
"""
