"""The preference engines, which infer a diner's taste and select quiz questions.

Read `engine` first for the interface. `bayesian` is the default engine, built on the Gaussian
process in `posterior` and the question selection in `questions`. `yum_me` implements the published
Yum-me algorithm.
"""
