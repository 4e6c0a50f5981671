"""Serves the trained collaborative model of what diners like and choose, using only numpy.

Read `model` first: `CollaborativeModel` combines the scoring heads in `head`. `interactions`
defines their input. Training is in `palate_batch.training`.
"""
