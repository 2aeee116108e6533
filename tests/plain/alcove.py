"""ALCOVE as Kruschke (1992) gives it, with city-block distances."""

import numpy as np


def alcove(items, classes, *, specificity, scale, attention_rate, weight_rate, options=2):
    """The probability of each response on each trial. A class of -1 is a trial without feedback."""
    exemplars = np.unique(items[classes >= 0], axis=0)
    attention = np.ones(items.shape[1]) / items.shape[1]
    weights, rows = np.zeros((options, len(exemplars))), []
    for item, right in zip(items, classes, strict=True):
        gaps = np.abs(exemplars - item)
        similarity = np.exp(-specificity * gaps.dot(attention))
        activity = weights.dot(similarity)
        odds = np.exp(scale * activity)
        rows.append(odds / odds.sum())
        if right >= 0:
            error = np.minimum(activity, -1) - activity
            error[right] = max(activity[right], 1) - activity[right]
            slope = specificity * (error.dot(weights) * similarity).dot(gaps)
            weights = weights + weight_rate * np.outer(error, similarity)
            attention = np.maximum(attention - attention_rate * slope, 0)
    return np.array(rows)
