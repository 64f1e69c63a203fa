"""The workbench's own tools for labelled documents."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from simlab.core.metrics import METRICS
from simlab.core.schemes import SCHEMES
from simlab.experiments.evaluation import baselines, compare
from simlab.experiments.experiment import Experiment
from simlab.files import guess_roles, to_corpus
from simlab.plots.bars import named_bars
from simlab.plots.style import wipe
from simlab.widgets.base import CourseWidget, View
from simlab.widgets.classifier_controls import Progress
from simlab.widgets.components.file_transfer import Upload, collect_notes
from simlab.widgets.parts import create_button, create_dropdown, note, row, set_visible, table
from simlab.widgets.workbench.base import render_first_rows
from simlab.widgets.workbench.file_widget import FileWidget

ALL_SCHEMES = "all nine"
NO_LABEL = "(no known word)"
NO_LABEL_NOTE = (
    "A text with no known word gets no label: each of its words is a stop word, carries no weight, "
    "or is in no training document, so there is nothing to compare."
)


class Sweep(CourseWidget):
    """Score every metric and k on ``experiment``, for one weighting scheme or for all."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._progress = Progress()
        scheme = create_dropdown("Scheme", [*SCHEMES, ALL_SCHEMES], "tfidf")
        super().__init__({"scheme": scheme}, rows=[row(scheme, self._progress)], size=(4.8, 3.2))
        self.ax = self.figure.add_axes((0.27, 0.02, 0.71, 0.88))
        self.refresh()

    def render(self) -> View:
        """Plot each metric's best accuracy."""
        scheme = self.values["scheme"]
        schemes = self._progress.track(list(SCHEMES) if scheme == ALL_SCHEMES else [scheme])
        sweeps = [self.experiment.sweep(name, list(METRICS)) for name in schemes]
        results = pd.concat(sweeps, ignore_index=True)
        ranked = results.sort_values("accuracy", ascending=False, kind="stable")
        leaders = ranked.drop_duplicates("metric").set_index("metric")
        title = "Each measure's best accuracy"
        named_bars(leaders["accuracy"], title, "{:.1%}", len(leaders), wipe(self.ax))
        best = ranked.iloc[0]
        return View(
            f"Best of {len(results):,} settings: {best.scheme}, {METRICS[best.metric].title}, "
            f"k = {best.k}, with {best.accuracy:.1%}. The test documents chose it, so that score "
            "is optimistic. Tune gives a fair one.",
            html=table(leaders.drop(columns="accuracy")),
            data=results,
        )


class Tuned(CourseWidget):
    """Compare ``tune``'s ``model`` with standard classifiers on ``experiment``'s test set."""

    def __init__(self, experiment: Experiment, model: Pipeline) -> None:
        test = experiment.test
        predictions = baselines(experiment.train, test["text"], experiment.vectoriser)
        scores = compare(test["label"], {"Tuned": model.predict(test["text"]), **predictions})
        self._scores = scores.drop(columns="p_value")
        tuned = scores.iloc[0]
        self._settings = model.cv_results_.assign(test_accuracy=np.nan)
        self._settings.iloc[0, -1] = tuned.accuracy
        self._summary = (
            f"Tuned on the training documents alone, it gets {tuned.accuracy:.1%} of the "
            f"{len(test):,} test documents right "
            f"(95% interval {tuned.low:.0%} to {tuned.high:.0%})."
        )
        options = [("the test scores", "scores"), ("the settings tried", "settings")]
        super().__init__({"show": create_dropdown("Show", options)}, size=None)
        self.refresh()

    def render(self) -> View:
        """Display the test scores, or the settings that were cross-validated."""
        if self.values["show"] == "scores":
            return View(self._summary, html=table(self._scores), data=self._scores)
        caption = note("Scores from cross-validation, best first. Only the best was then tested.")
        html = caption + render_first_rows(self._settings)
        return View(self._summary, html=html, data=self._settings)


class LabelMany(FileWidget):
    """Label new texts, which are typed one to a line or are in a file.

    ``data`` has every column of the file, or else text, and then the label and its fraction of the
    votes.

    Args:
        model: A fitted pipeline that ends in a ``KNNClassifier``.
        texts: The initial content of the text box.
    """

    kind = "documents"
    path_name = "file"
    role_labels = frozendict(text="Text", ignore="Keep")

    def __init__(self, model: Pipeline, texts: str) -> None:
        self.model = model
        text_box = w.Textarea(texts, description="Texts", rows=4, layout={"width": "98%"})
        self.upload = Upload(self.open_upload, "Upload texts")
        self._file_row = row(create_button("Type texts", lambda: self.set(file="")))
        controls = {"texts": text_box, "file": w.ValueWidget(value="")}
        super().__init__(controls, rows=[text_box, row(self.upload, self._file_row)])
        self.file_toggle.description = "Show its columns"
        self._file_row.children += (self.file_toggle,)
        self.refresh()

    def infer_roles(self, cells: pd.DataFrame, roles: Mapping[Any, str]) -> dict[Any, str]:
        """Find the columns of text. Every other column is only carried through."""
        inferred = guess_roles(cells, self.kind, roles, label=False)
        return {column: "text" if role == "text" else "ignore" for column, role in inferred.items()}

    def convert(self, cells: pd.DataFrame, roles: Mapping[Any, str], **options: Any) -> pd.Series:
        """Return the text of each row."""
        with collect_notes():  # They would call the other columns left out.
            return to_corpus(cells, roles, label=False)["text"]

    def render(self) -> View:
        """Label the texts."""
        set_visible(self.controls["texts"], not self.path)
        set_visible(self._file_row, self.path)
        set_visible(self.file_panel, self.path)
        html = ""
        if self.path:
            html = self.load_file()
            texts, rows = self.dataset, self.cells
        else:
            texts = list(filter(None, map(str.strip, self.values["texts"].split("\n"))))
            rows = pd.DataFrame({"text": texts})
        if not len(texts):
            raise ValueError("Type or paste some texts, one to a line, or upload a file of them.")
        vectors = self.model[:-1].transform(texts)
        votes = self.model[-1].predict_proba(vectors)
        is_zero = np.ravel(abs(vectors).sum(axis=1)) == 0
        labels = pd.Series(np.where(is_zero, NO_LABEL, self.model.classes_[votes.argmax(axis=1)]))
        assert rows is not None
        result = rows.reset_index(drop=True)
        fractions = np.where(is_zero, np.nan, votes.max(axis=1))
        for name, values in {"label": labels, "fraction of votes": fractions}.items():
            while name in result:
                name = f"new {name}"
            result[name] = values
        counts = (f"{label} {count:,}" for label, count in labels.value_counts().head(8).items())
        if is_zero.any():
            html += note(NO_LABEL_NOTE)
        source = self.path and f" for {Path(self.path).name}"
        summary = f"Labels{source}: {', '.join(counts)}."
        return View(summary, html=html + render_first_rows(result), data=result)
