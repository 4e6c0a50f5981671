"""Turns a catalog, a diner's profile and a query into ranked dishes with reasons.

Read `recommend` first: it applies restrictions, selects a pool by nutrition goals, scores the pool
by taste and reranks it. `restrictions` holds the allergy and diet filter, `quiz` the quiz's state
transitions, and `group_recommendations` the entry point for dining groups.
"""
