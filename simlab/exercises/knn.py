"""Exercises for lesson 9: a class's recall, the majority vote, and the choice of k."""

from collections import Counter

import numpy as np

from simlab.exercises.base import Choice, Function, Number

# With only a few labels, a set's order sometimes matches the alphabet's in every tie.
_FRUITS = (
    *("apple", "apricot", "banana", "cherry", "damson", "date", "fig", "grape", "guava", "kiwi"),
    *("lemon", "lime", "lychee", "mango", "melon", "orange", "papaya", "peach", "pear", "plum"),
    *("pomelo", "quince", "satsuma", "sloe", "tangerine"),
)

by_hand = Number(
    answer=4 / 10,
    clue="Find the row of the actual quinces. What fraction of its total is on the diagonal?",
    working="There are 5 + 1 + 4 = 10 quinces, and 4 were predicted as quince, so the recall is "
    "0.4. The accuracy, 0.82, hides that.",
    mistakes={
        4 / 5: "You divided by the column, the 5 fruit predicted as quince. That is the "
        "precision. The actual quinces are in the row.",
        82 / 100: "That is the accuracy over all the fruit. Use only the row for quince.",
        4 / 100: "You divided by all the fruit. Divide by the number of quinces.",
        6 / 10: "That is the fraction of the quinces that were missed: the false negatives.",
        4 / 6: "You divided the true positives by the false negatives. Divide by all the quinces.",
        4: "That is how many quinces were found. Divide by the number of quinces.",
    },
)


def vote(labels: list[str], k: int) -> str:
    """Return the most frequent of the first k labels. A tie goes to the earliest."""
    neighbours = labels[:k]
    return max(neighbours, key=neighbours.count)  # Of equal counts, max returns the first.


def _draw_labels(rng: np.random.Generator) -> tuple[list[str], int]:
    """Draw 4 to 10 labels from five classes, and a k of at least 2."""
    classes = rng.choice(_FRUITS, 5, replace=False)
    labels = rng.choice(classes, rng.integers(4, 11)).tolist()
    return labels, int(rng.integers(2, len(labels) + 1))


write_it = Function(
    answer=vote,
    cases=[
        (["pear", "apple", "apple"], 3),
        (["pear", "apple", "apple"], 1),
        (["pear", "apple", "apple"], 2),
        (["quince", "apple", "apple", "pear"], 4),
        (["apple", "pear", "pear", "apple", "pear"], 4),
        (["quince", "pear", "apple", "apple", "pear"], 5),
        (["apple", "pear", "apple"], 2),
    ],
    random_case=_draw_labels,
    clue="labels[:k] are the neighbours, and labels[:k].count(label) is one label's votes. Loop "
    "over them nearest first, and replace the best label only for one with strictly more votes.",
    working="Keep the first k labels and count them. They are ordered nearest first, so taking "
    "the first label with the highest count also settles ties.",
    mistakes={
        lambda labels, k: max(sorted(labels[:k]), key=labels[:k].count): "Your ties go to the "
        "first label in the alphabet. Give them to the one with the nearest member.",
        lambda labels, k: max(sorted(labels[:k])[::-1], key=labels[:k].count): "Your ties go to "
        "the last label in the alphabet. Give them to the one with the nearest member.",
        lambda labels, k: max(set(labels[:k]), key=labels[:k].count): "A set has no order, "
        "so your ties are settled arbitrarily. Give them to the label with the nearest member.",
        lambda labels, k: max(labels[:k][::-1], key=labels[:k].count): "Your ties go to the "
        "furthest neighbour. Give them to the nearest.",
        lambda labels, k: Counter(labels).most_common(1)[0][0]: "All the labels voted. Only the "
        "first k should.",
        lambda labels, k: labels[0]: "That is the nearest neighbour alone. Count all k votes.",
        lambda labels, k: labels[k - 1]: "That is the k-th neighbour alone. Count all k votes.",
    },
)

which_k = Choice(
    answer=5,
    reason="c",
    clue="Which column was measured on the training set? And what is the accuracy of the "
    "baseline that predicts healthy for everybody?",
    working="With this class imbalance, predicting healthy for everybody scores 95%, so accuracy "
    "says little. On the validation set, k = 5 has the highest recall of ill patients.",
    mistakes={
        1: "Its 100% is on the training set, where each patient is their own nearest neighbour. "
        "On new patients it finds fewer of the ill than k = 5 does.",
        51: "Its validation accuracy is the highest, but it finds nobody who is ill. The training "
        "set has 20 ill patients, and they can never win a vote of 51.",
    },
    wrong_reasons={
        "a": "All three are odd, and with two classes none of them can tie.",
        "b": "A training score rewards overfitting, and k = 1 has the best one anyway.",
    },
)
