"""The examples on which the shipped model for plain tables is fitted."""

from copy import deepcopy
from itertools import chain
from random import Random

import made_up_catalogues
import made_up_lists
from data import index_of, labelled_of

from tabel_cli.tables.table import Label, Table

MADE_UP_LISTS, MADE_UP_CATALOGUES = 900, 160


def with_typos(table, random, share=1.0):
    table = deepcopy(table)
    for at, (row, col, text) in enumerate(table.marked):
        if random.random() < share:
            table.marked[at] = table.marked[at]._replace(text=made_up_lists.typo(text, random))
            table.rows[row][col] = table.rows[row][col].replace(text, table.marked[at].text)
    return table


def without_context(table):
    table = deepcopy(table)
    table.title = table.section = table.caption = ""
    table.headers = []
    return table


def _as_on_the_web(table, random):
    """Off Wikipedia, a table has one column of names, rarely a telling title, and any letter case."""
    table = deepcopy(table)
    columns = [mention.col for mention in table.marked]
    if columns:
        col = random.choice(columns)
        case = random.choice([str, str, str.lower, str.upper])
        table.marked = [one._replace(text=case(one.text)) for one in table.marked if one.col == col]
        table.section = table.caption = ""
        table.title = random.choice([table.title, ""])
    return table


def web_examples(tables, index, names_index):
    """The tables as they are, in three damaged versions, and against the KB's bare names."""
    random = Random(0)
    yield labelled_of(tables, index)
    yield labelled_of([with_typos(table, random, random.choice([0.2, 1])) for table in tables[::2]], index, 0.3)
    yield labelled_of([without_context(table) for table in tables[1::2]], index, 0.4)
    yield labelled_of([_as_on_the_web(table, random) for table in tables], index, 0.3)
    yield labelled_of(tables[2::4], names_index, 0.3)


def labelled_list(kb, table, answers, folder, weight):
    folder.mkdir(parents=True, exist_ok=True)
    kb.write_parquet(folder / "kb.parquet")
    labels = [Label(row, 0, answer) for row, answer in enumerate(answers)]
    rows = [[cell or "" for cell in row] for row in table.rows()]
    document = Table("table", "", rows, table.columns, columns=[0], labels=labels)
    return labelled_of([document], index_of(folder / "kb.parquet", folder / "index"), weight)


def made_up_examples(kb, work):
    tasks = chain(made_up_lists.tasks(kb, MADE_UP_LISTS), made_up_catalogues.tasks(kb, MADE_UP_CATALOGUES))
    for number, (entities, table, ids) in enumerate(tasks):
        answers = [[one] if one else [] for one in ids]
        yield labelled_list(entities, table, answers, work / "made-up" / str(number), 1.0)
