"""The operators, one to a file: typed tools that take rows and return rows.

Each does in code what code can do exactly. For the rest it calls a protocol from `strut.evidence.backend_choice`.
"""

from typing import Any

from strut.operators.aggregate import Aggregate
from strut.operators.answer import Answer
from strut.operators.base import Operator
from strut.operators.check import Check
from strut.operators.compare import Compare
from strut.operators.compute import Compute
from strut.operators.extract import Extract
from strut.operators.filter import Filter
from strut.operators.find_text import FindText
from strut.operators.generate import Generate
from strut.operators.groupby import GroupBy
from strut.operators.narrow import Narrow
from strut.operators.nexus_aliases import Query, SearchMetadataScoped, StoreGetMany
from strut.operators.open_document import OpenDocument
from strut.operators.query_tables import QueryTables
from strut.operators.rank import Rank
from strut.operators.retrieve import Retrieve
from strut.operators.search import Search
from strut.operators.show_columns import ShowColumns
from strut.operators.sql import Sql
from strut.operators.store_aspects import StoreAspects
from strut.operators.summarize import Summarize
from strut.operators.traverse import Traverse
from strut.operators.usages import Usages
from strut.operators.verify import Verify

CORE_OPERATORS: list[type[Operator[Any, Any]]] = [
    *(Search, Traverse, Extract, Rank, Compare, Summarize),
    *(Generate, Check, Verify, Filter, GroupBy, Aggregate),
]
_OTHERS: list[type[Operator[Any, Any]]] = [
    *(Retrieve, OpenDocument, FindText, QueryTables, Answer, Usages, Sql),
    *(Compute, Narrow, ShowColumns),
    *(Query, SearchMetadataScoped, StoreGetMany, StoreAspects),
]
OPERATORS = {operator.name: operator for operator in CORE_OPERATORS + _OTHERS}
