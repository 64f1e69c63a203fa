"""Read your own ratings, baskets, documents and tables, and save results.

Reading takes two steps. `read_cells` turns any source into a table of text. Then each column gets
a role, and `to_ratings`, `to_baskets`, `to_corpus` or `to_table` reads the cells by it. Each
`read_` function takes both steps.
"""

from simlab.files.cells import read_cells
from simlab.files.corpus import read_corpus, to_corpus
from simlab.files.ratings import read_baskets, read_ratings, to_baskets, to_ratings
from simlab.files.saving import save_csv, save_figure, save_ratings
from simlab.files.tables import guess_roles, read_table, to_table
from simlab.schema.diagnostics import Candidate, FileNote, FileProblem
from simlab.schema.options import ROLES

__all__ = [
    "ROLES",
    "Candidate",
    "FileNote",
    "FileProblem",
    "guess_roles",
    "read_baskets",
    "read_cells",
    "read_corpus",
    "read_ratings",
    "read_table",
    "save_csv",
    "save_figure",
    "save_ratings",
    "to_baskets",
    "to_corpus",
    "to_ratings",
    "to_table",
]
