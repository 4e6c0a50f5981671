"""The picture quiz and later feedback, and the recommendations that follow from them."""

from palate_functions.quiz import questions, results, taste
from palate_functions.quiz.function import handler

__all__ = ["handler", "questions", "results", "taste"]
