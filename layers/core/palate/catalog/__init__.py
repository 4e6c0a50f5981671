"""Stores analyzed dishes as column arrays, with indexes, taste vectors and snapshots.

Read `dish_table` first: `DishTable` is the interface that the recommender uses. `analysis` and
`columns` build its columns, `snapshot` stores them, and `selection` combines several tables into
one.
"""
