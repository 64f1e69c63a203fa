"""The workbench for documents, with labels or without."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from simlab.core.vectoriser import Vectoriser
from simlab.core.words import get_languages, stop_list
from simlab.embedding.embedder import Embedder
from simlab.embedding.hub import ENGLISH_MODEL, MULTILINGUAL_MODEL
from simlab.experiments.experiment import Experiment
from simlab.experiments.tuning import tune
from simlab.files import guess_roles, to_corpus
from simlab.finding.collection import Collection
from simlab.finding.search_vectoriser import FUNCTION_WORDS, create_word_vectoriser
from simlab.schema.diagnostics import FileProblem, emit_note
from simlab.widgets.classifying import Classify, DrillDown, Explorer
from simlab.widgets.duplicates import Duplicates
from simlab.widgets.finding import Finder, Groups
from simlab.widgets.workbench.base import ToolFactories, Workbench
from simlab.widgets.workbench.document_tools import LabelMany, Sweep, Tuned
from simlab.widgets.workbench.options import Option

MAX_CLASS_COUNT = 1000
MAX_TEST_COUNT = 5000
MAX_TUNING_COUNT = 10_000
MAX_EMBEDDED_LENGTH = 10_000_000  # Characters. More would take over five minutes on one core.
HYBRID_PREFIX = "hybrid "  # Before a model's name, in the option "meaning".


@dataclass
class Documents:
    """The documents that were read, and what is fitted to them when a tool first needs it.

    Attributes:
        texts: Every document, in the column text, indexed by name.
        corpus: The labelled documents, or ``texts`` if there are no labels.
        search_options: The keyword arguments of ``Collection``.
        embedder: The model for meaning, or None.
        experiment: The training and test split, or None if there is nothing to classify.
    """

    texts: pd.DataFrame
    corpus: pd.DataFrame
    search_options: dict[str, Any]
    embedder: Embedder | None
    experiment: Any = None

    @cached_property
    def collection(self) -> Collection:
        """The documents, ready to search."""
        return Collection(self.texts, **self.search_options)

    @cached_property
    def model(self) -> Pipeline:
        """``tune``'s classifier, chosen on a sample of the training documents and fitted to all."""
        train = self.experiment.train
        sample = train.sample(min(len(train), MAX_TUNING_COUNT), random_state=0).sort_index()
        model = tune(sample, vectoriser=self.experiment.vectoriser, meaning=self.embedder or False)
        return model.fit(train["text"], train["label"]) if len(sample) < len(train) else model


class DocumentsWorkbench(Workbench):
    """Upload documents or give their path, and then search, cluster or classify them.

    Each property raises ValueError if the open file was refused, or lacks the labels that it needs.

    Args:
        path: A file or directory that ``read_corpus`` takes. None opens an invented example.
    """

    kind = "documents"
    example = "invented_messages.csv"
    role_labels = frozendict(text="Text", label="Label", id="Name", ignore="Leave out")
    pinned_options = ("language", "meaning")
    own_options = frozendict(
        language=Option(
            "Language",
            {name: name.title() for name in ("english", *get_languages())}
            | {"": "Other: no stemming"},
        ),
        meaning=Option(
            "Compare by",
            {
                "": "words",
                ENGLISH_MODEL: "meaning, in English",
                MULTILINGUAL_MODEL: "meaning, any language",
                HYBRID_PREFIX + ENGLISH_MODEL: "both (hybrid), in English",
                HYBRID_PREFIX + MULTILINGUAL_MODEL: "both (hybrid), any language",
            },
        ),
        label=Option("No labels", advice="To go on without labels, tick No labels."),
        stop_words=Option("Stop list", "more words to drop"),
        several=Option(
            "Several labels",
            {"": "leave out", "first": "the first", "each": "each"},
            "Several labels chooses what to do with them.",
        ),
    )

    @property
    def corpus(self) -> pd.DataFrame:
        """The documents, in the column text, and in label if they have labels."""
        return self.get_dataset().corpus

    @property
    def collection(self) -> Collection:
        """The documents, ready to search."""
        return self.get_dataset().collection

    @property
    def experiment(self) -> Experiment:
        """The labelled documents, split into training and test sets."""
        if self.get_dataset().experiment is None:
            raise ValueError("These documents have no labels to learn from.")
        return self.dataset.experiment

    @property
    def model(self) -> Pipeline:
        """``tune``'s classifier, chosen on and fitted to the training documents."""
        return self.experiment and self.dataset.model

    def infer_roles(self, cells: pd.DataFrame, roles: Mapping[Any, str]) -> dict[Any, str]:
        """Infer the roles. A label column is left out if it is blank, or under No labels."""
        unlabelled = guess_roles(cells, self.kind, roles, label=False)  # Only this finds an id.
        inferred = unlabelled if self.settings["label"] else guess_roles(cells, self.kind, roles)
        for column, role in inferred.items():
            if role == "ignore" and unlabelled[column] == "id":
                inferred[column] = "id"
            elif role == "label" and (self.settings["label"] or not cells[column].any()):
                inferred[column] = "ignore"
        return inferred

    def convert(
        self,
        cells: pd.DataFrame,
        roles: Mapping[Any, str],
        language: str = "english",
        meaning: str = "",
        stop_words: tuple[str, ...] = (),
        label: bool = False,
        **_: Any,
    ) -> Documents:
        """Convert the cells to documents, and split them if they have labels."""
        corpus = None
        if {"label", "text"} <= {*self.roles.values()}:
            try:
                ids = {column: role for column, role in self.roles.items() if role == "id"}
                corpus = to_corpus(cells, {**roles, **ids})
            except FileProblem as problem:
                problem.remedy.update(label=False)
                raise
            roles = self.roles
        roles = {column: role.replace("label", "ignore") for column, role in roles.items()}
        texts = to_corpus(cells, roles, label=False)
        if texts.index.name is None:
            texts.index = "row " + cells.index.astype(str)

        def get_word_options(english_words: frozenset[str]) -> dict[str, Any]:
            words = [*sorted(english_words), *stop_words] if language == "english" else stop_words
            return {"language": language or None, "stop_words": words if stop_words else True}

        search_options = {"vectoriser": create_word_vectoriser(**get_word_options(FUNCTION_WORDS))}
        embedder = _create_embedder(meaning.removeprefix(HYBRID_PREFIX), texts) if meaning else None
        if embedder:
            search_options["meaning" if HYBRID_PREFIX in meaning else "vectoriser"] = embedder
        documents = Documents(texts, texts if corpus is None else corpus, search_options, embedder)
        try:
            if corpus is not None:
                vectoriser = Vectoriser(**get_word_options(stop_list(True, "english")))
                documents.experiment = _split_corpus(corpus, vectoriser)
        except ValueError as error:
            emit_note(f"{error} So the tools that need labels are not offered.", label=False)
        return documents

    def describe(self) -> str:
        """Count the documents, and any classes and stems."""
        summary = f"{len(self.corpus):,} documents"
        if (experiment := self.dataset.experiment) is None:
            return f"{summary}." if "label" in self.corpus else f"{summary}, with no labels."
        return (
            f"{summary} in {len(experiment.classes):,} classes, split into "
            f"{len(experiment.train):,} for training and {len(experiment.test):,} for testing. "
            f"The vocabulary has {len(experiment.vectoriser.vocabulary_):,} stems."
        )

    def after_render(self) -> None:
        """Keep only one tool of a large corpus, as each holds its own copy of the vectors."""
        if self.dataset and len(self.dataset.texts) > MAX_TUNING_COUNT:
            self.close_tools(keep=self.values["tool"])
        super().after_render()

    def list_tools(self) -> ToolFactories:
        """Return the tools for search and, if there are labels, for classification."""
        search_tools: ToolFactories = {
            "Find similar": lambda: Finder(self.collection, like=self.collection.names[0]),
            "Duplicates": lambda: Duplicates(self.dataset.texts),
            "Groups": lambda: Groups(self.collection),
        }
        if (experiment := self.dataset.experiment) is None:
            return search_tools
        setting: Any = {"scheme": "tfidf", "metric": "cosine", "k": min(4, len(experiment.train))}
        samples = [" ".join(text.split()) for text in experiment.test["text"][:3]]
        return {
            "Accuracy": lambda: Explorer(experiment, **setting),
            "Sweep": lambda: Sweep(experiment),
            "Mistakes": lambda: DrillDown(experiment, **setting),
            "Tune": lambda: Tuned(experiment, self.model),
            "Label one": lambda: Classify(experiment, samples[0], model=self.model, **setting),
            "Label many": lambda: LabelMany(self.model, "\n".join(samples)),
            **search_tools,
        }


def _create_embedder(model: str, texts: pd.DataFrame) -> Embedder:
    if (length := texts["text"].str.len().sum()) > MAX_EMBEDDED_LENGTH:
        raise ValueError(
            f"These documents have {length:,} characters, and the workbench compares up to "
            f"{MAX_EMBEDDED_LENGTH:,} by meaning. Compare by words, or use a sample."
        )
    emit_note(
        "Find similar and Groups now use meaning, and Tune may blend it in. The other tools still "
        "count words. The first use downloads the model."
    )
    return Embedder(model)


def _split_corpus(corpus: pd.DataFrame, vectoriser: Vectoriser) -> Experiment:
    """Hold out a quarter of ``corpus``, or ``MAX_TEST_COUNT`` documents if that is fewer."""
    if not 2 <= (class_count := corpus["label"].nunique()) <= MAX_CLASS_COUNT:
        raise ValueError(
            f"The column read as Label has {class_count:,} different value(s), and a classifier "
            f"here takes from 2 to {MAX_CLASS_COUNT:,}."
        )
    test_size = min(0.25, MAX_TEST_COUNT / len(corpus))
    experiment = Experiment(corpus, test_size=test_size, vectoriser=vectoriser, quiet=True)
    for message in experiment.notes:
        emit_note(message)
    if len(experiment.train) > MAX_TUNING_COUNT:
        emit_note(
            "With this many documents, Sweep and Tune can take minutes, and both Label tools "
            f"wait for Tune. It chooses on a sample of {MAX_TUNING_COUNT:,}, then learns from all "
            "the training documents. Interrupt the kernel to stop a tool."
        )
    return experiment
