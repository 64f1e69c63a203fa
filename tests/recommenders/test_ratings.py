import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from simlab import METRICS, Ratings, load_ratings, similarity

NESTED = {"u": {"x": 0, "y": 2}, "v": {"z": 1, "x": 3}}


def build_long_table(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


def test_nested_long_and_wide_inputs_agree():
    table = build_long_table(("u", "x", 0), ("u", "y", 2), ("v", "z", 1), ("v", "x", 3))
    wide = pd.DataFrame.from_dict(NESTED, orient="index")
    for data in (NESTED, table, table.rename(columns=str.title), wide, wide.astype("Int64")):
        assert Ratings(data).to_dict() == NESTED
    assert Ratings(table).to_frame().to_numpy().tolist() == table.to_numpy().tolist()
    assert Ratings(NESTED).to_wide().equals(wide[["x", "y", "z"]].astype(float))
    assert pickle.loads(pickle.dumps(Ratings(NESTED))).to_dict() == NESTED


def test_zero_is_a_rating_and_jaccard_compares_rated_sets():
    ratings = Ratings(NESTED)
    assert ratings.distance("u", "v", "euclidean") == 3
    assert ratings.similarity("u", "v", "jaccard") == 1 / 3
    assert ratings.explain("u", "v", "jaccard").overlap == 1


def test_dict_key_may_be_empty_string():
    assert Ratings({"": {"": 2}, "u": {}}).to_dict() == {"": {"": 2}, "u": {}}


def test_exact_repeat_is_merged_and_conflict_raises():
    assert len(Ratings(build_long_table(("u", "x", 2), ("u", "x", 2)))) == 1
    with pytest.raises(ValueError, match=r"(?s)second rating.*u . x . 2.*u . x . 5"):
        Ratings(build_long_table(("u", "x", 2), ("v", "x", 1), ("u", "x", 5)))


@pytest.mark.parametrize(
    "data, message",
    [
        ({"u": {"x": "four"}}, "'u' gave 'x' .*'four'"),
        ({"u": {"x": np.inf}}, "finite"),
        ({"u": 4}, "must be a dict"),
        (build_long_table((None, "x", 1), ("u", "y", 2)), "no user"),
        ("ratings.csv", "read_ratings"),
    ],
)
def test_invalid_table_raises_with_cause(data, message):
    with pytest.raises(ValueError, match=message):
        Ratings(data)


def test_unknown_user_raises_key_error():
    with pytest.raises(KeyError, match="no user 'w'"):
        Ratings(NESTED).similarity("u", "w", "cosine")


def test_id_matches_as_number_or_text():
    for kind in (int, str):
        ratings = Ratings({kind(1): {kind(10): 5}, kind(2): {kind(11): 3}}, titles={10: "Jaws"})
        assert ratings.get_indices([2, "2", 1.0, "01"], "user").tolist() == [1, 1, 0, -1]
        assert ratings.get_indices([11, "10", "Jaws"], "item").tolist() == [1, 0, 0]


def test_duplicate_titles_get_ids():
    ratings = Ratings(NESTED, titles={"x": "Hamlet", "y": "Hamlet"})
    assert ratings.titles == {"x": "Hamlet [x]", "y": "Hamlet [y]", "z": "z"}


def test_empty_table_and_users_without_ratings():
    assert "0 ratings" in repr(Ratings({}))
    ratings = Ratings({"u": {}, "v": {"x": None}})
    assert all(not ratings.matrix(name).to_numpy().any() for name in METRICS)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("user_count", [12, 200], ids=["numpy", "compiled"])
def test_matrix_and_most_similar_match_pair_function(name, user_count):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.integers(0, 4, (user_count, 20)) * 0.7).mask(
        rng.random((user_count, 20)) < 0.7
    )
    ratings = Ratings(wide)
    rows = (wide.notna() if METRICS[name].prepare == "presence" else wide).to_numpy(float)[:12]
    expected = np.array([[similarity(a, b, name) for b in rows] for a in rows])
    assert np.allclose(ratings.matrix(name).iloc[:12, :12], expected)
    assert np.allclose(Ratings(wide.T).matrix(name, by="item").iloc[:12, :12], expected)
    best = ratings.most_similar(0, name, n=3, min_overlap=0)
    assert np.allclose(best["similarity"], ratings.matrix(name).loc[0].drop(0).nlargest(3))
    assert best["overlap"].tolist() == [ratings.explain(0, v, name).overlap for v in best["user"]]


def test_rescale_uses_own_range_or_stated_scale():
    ratings = Ratings({"ten": {"x": 4, "y": 10}, "five": {"x": 1, "y": 5}, "flat": {"x": 2}})
    assert ratings.rescale(0, 1).to_frame()["rating"].tolist() == [0, 1, 0, 1, 0.5]
    assert ratings.rescale(0, 9, {"ten": (1, 10)}).to_dict()["ten"] == {"x": 3, "y": 9}
    assert ratings.scale == (1, 10)
    with pytest.raises(ValueError, match="do not fit"):
        ratings.rescale(0, 1, {"ten": (1, 5)})


def test_repr_shows_titles_and_blanks_and_escapes_html():
    ratings = Ratings(NESTED, titles={"x": "<b>"})
    assert repr(ratings).splitlines()[:3] == ["   <b>  y  z", "u    0  2", "v    3     1"]
    assert "<b>" not in ratings._repr_html_()
    assert ratings.most_similar("<b>", "jaccard", by="item")["item"].tolist() == ["y", "z"]


def test_films_table_holds_teaching_cases():
    films = load_ratings("films")
    assert (
        films.similarity("Ana", "Ben", "pearson")
        == 1
        > 5 * films.similarity("Ana", "Ben", "euclidean")
    )
    assert [films.explain("Gus", other, "cosine").overlap for other in ("Fay", "Hana")] == [1, 0]
    assert "constant" in films.explain("Dev", "Ben", "pearson").reason


def test_split_is_seeded_random_fifth():
    survey = Ratings(pd.DataFrame(np.arange(200).reshape(20, 10)))
    train, held_out = survey.split()
    assert (
        len(held_out) == 40 and held_out["item"].nunique() > 5 and train.to_wide().count().min() > 0
    )
    assert sorted([*train.to_frame()["rating"], *held_out["rating"]]) == list(range(200))
    assert held_out.equals(survey.split()[1]) and not held_out.equals(survey.split(seed=1)[1])
    assert (sum(survey.iter_fold_masks(3)) == 1).all()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("by", ["user", "item"])
def test_small_table_ranks_in_textbook_order(by, metric):
    films = load_ratings("films")
    for name in films.get_ids(by):
        textbook = films.most_similar(name, metric, by=by, min_overlap=0)
        assert films.most_similar(name, metric, by=by).equals(textbook)


def test_reliable_overlaps_rank_first_and_typed_titles_resolve():
    movielens = load_ratings("movielens")
    textbook = movielens.most_similar("Toy Story (1995)", "pearson", 3, "item", min_overlap=0)
    assert textbook["overlap"].max() < 10
    by_reliability = movielens.most_similar("toy story", "pearson", by="item")
    assert (
        by_reliability.loc[0, "title"] == "Toy Story 2 (1999)"
        and by_reliability["overlap"].min() >= 50
    )
    sequel = movielens.most_similar("the godfather", "pearson", by="item").loc[0, "title"]
    assert sequel == "Godfather: Part II, The (1974)"
    assert movielens.titles[movielens.search("The Rock")[0]] == "Rock, The (1996)"
    with pytest.raises(KeyError, match="Did you mean .Godfather, The"):
        movielens.similarity("the godfathr", "Heat (1995)", "cosine", by="item")


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas], ids=["polars", "arrow"])
def test_other_frames_match_pandas(convert):
    ratings = Ratings(NESTED)
    for table in (ratings.to_frame(), ratings.to_wide().reset_index(names="user")):
        assert Ratings(convert(table)).to_dict() == NESTED
    names = convert(pd.DataFrame({"name": ["v", "u"]}))["name"]
    assert ratings.matrix("cosine", names=names).index.tolist() == ["v", "u"]


def test_implicit_is_inferred_from_ones_and_inherited():
    ones = {"u": {"x": 1, "y": 1}, "v": {"x": 1}}
    assert Ratings(ones).implicit and "a blank is 0" in repr(Ratings(ones))
    assert not any(x.implicit for x in (Ratings(NESTED), Ratings({}), Ratings(ones).rescale(0, 2)))
    assert not Ratings(Ratings(ones, implicit=False)).split(2)[0].implicit
    counts = Ratings(NESTED, implicit=True)
    assert Ratings(counts).split(2)[0].implicit and counts.to_dict()["u"] == {"y": 2}
    with pytest.raises(ValueError, match="implicit must be"):
        Ratings(ones, implicit="no")


def test_absent_purchase_is_zero():
    shop = Ratings({0: {"tea": 1, "milk": 1}} | {user: {"milk": 1} for user in (1, 2, 3)})
    assert shop.similarity("tea", "milk", "cosine", by="item") == pytest.approx(0.5)
    assert shop.similarity("tea", "milk", "tanimoto", by="item") == pytest.approx(0.25)


@pytest.mark.parametrize("metric", [*METRICS, lambda a, b: abs(a - b).mean()])
@pytest.mark.parametrize("by", ["user", "item"])
def test_implicit_interfaces_match_zero_filled_vectors(metric, by):
    counts = np.random.default_rng(0).poisson(0.5, (9, 12))
    ratings = Ratings(pd.DataFrame(counts), implicit=True)
    rows = counts if by == "user" else counts.T
    expected = np.array([[similarity(a, b, metric) for b in rows] for a in rows])
    assert np.allclose(ratings.matrix(metric, by), expected)
    nearest = ratings.most_similar(0, metric, n=3, by=by)
    assert np.allclose(nearest["similarity"], np.sort(expected[0, 1:])[::-1][:3])
    for other, overlap in zip(nearest[by], nearest["overlap"], strict=True):
        explanation = ratings.explain(0, other, metric, by)
        assert explanation.similarity == pytest.approx(expected[0, other])
        assert ratings.similarity(0, other, metric, by) == pytest.approx(expected[0, other])
        assert explanation.overlap == overlap == np.count_nonzero(rows[0] * rows[other])


def test_matrix_takes_string_as_one_name():
    ratings = Ratings({"AB": {"x": 1}, "A": {"x": 2}, "B": {"x": 3}})
    assert ratings.matrix("cosine", names="AB").index.tolist() == ["AB"]
